// Reads a bundle's zip. It refuses whatever is odd, and so is at least as strict as `airlock verify`.

const MEMBER_NAME = new RegExp(
  "^(report\\.json|log\\.jsonl|checkpoint|witnesses\\.json|report\\.dsse\\.json|inventories/|opinions/" +
    "|inventories/[0-9a-f-]{36}\\.jsonl|opinions/[0-9a-f]{16}\\.dsse\\.json)$",
);
const MOST_BYTES = 2 ** 30;
const STORED = 0;
const DEFLATED = 8;
const HARMLESS_FLAGS = 0x080e; // The level of compression, a data descriptor, and names in UTF-8.
const DAMAGED = "The archive is damaged.";

const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, byte) => {
  let value = byte;
  for (let bit = 0; bit < 8; bit++) value = value & 1 ? 0xedb88320 ^ (value >>> 1) : value >>> 1;
  return value;
});

function crc32(bytes) {
  let value = -1;
  for (let at = 0; at < bytes.length; at++) value = CRC_TABLE[(value ^ bytes[at]) & 255] ^ (value >>> 8);
  return ~value >>> 0;
}

/** Gives a function that reads a little-endian number of so many bytes, counted from `start`. */
function numbersAt(bytes, start) {
  return (offset, width) => {
    demand(start + offset + width <= bytes.length, DAMAGED);
    return bytes.subarray(start + offset, start + offset + width).reduceRight((sum, byte) => sum * 256 + byte, 0);
  };
}

/** Lists the central directory, which must end exactly where the archive's closing record begins. */
function directoryOf(bytes) {
  let end = bytes.length - 22;
  const earliest = Math.max(0, end - 65535);
  while (end >= earliest && numbersAt(bytes, end)(0, 4) !== 0x06054b50) end--;
  demand(end >= earliest, "This is not a bundle, which is a zip file.");
  const closing = numbersAt(bytes, end);
  let at = closing(16, 4);
  demand(at + closing(12, 4) === end && end + 22 + closing(20, 2) === bytes.length, DAMAGED);
  const entries = [];
  while (at < end) {
    const field = numbersAt(bytes, at);
    const extraStart = at + 46 + field(28, 2);
    const extraEnd = extraStart + field(30, 2);
    demand(field(0, 4) === 0x02014b50 && field(6, 1) <= 63 && !(field(8, 2) & ~HARMLESS_FLAGS), DAMAGED);
    let extra = extraStart;
    while (extra < extraEnd) extra += 4 + numbersAt(bytes, extra)(2, 2);
    demand(extra === extraEnd, DAMAGED);
    const name = bytes.subarray(at + 46, extraStart);
    entries.push({ name, method: field(10, 2), crc: field(16, 4), packed: field(20, 4), size: field(24, 4), offset: field(42, 4) });
    at = extraEnd + field(32, 2);
  }
  demand(at === end && entries.length === closing(10, 2), DAMAGED);
  return entries;
}

/** Stops at the stated size, so that a small archive cannot fill the memory. */
async function inflated(packed, size) {
  const reader = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate-raw")).getReader();
  const whole = new Uint8Array(size);
  let length = 0;
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    demand(length + read.value.length <= size, DAMAGED);
    whole.set(read.value, length);
    length += read.value.length;
  }
  return whole.subarray(0, length);
}

async function contentOf(bytes, entry) {
  const field = numbersAt(bytes, entry.offset);
  const nameEnd = entry.offset + 30 + field(26, 2);
  demand(field(0, 4) === 0x04034b50 && areEqual(bytes.subarray(entry.offset + 30, nameEnd), entry.name), DAMAGED);
  demand([STORED, DEFLATED].includes(entry.method), "A member is compressed in a way that no bundle is.");
  const start = nameEnd + field(28, 2);
  const packed = bytes.subarray(start, start + entry.packed);
  const content = entry.method === STORED ? packed : await inflated(packed, entry.size);
  demand(content.length === entry.size && crc32(content) === entry.crc, DAMAGED);
  return content;
}

/** Gives each member's bytes, by its name. */
async function unzip(bytes) {
  const entries = directoryOf(bytes);
  if (entries.reduce((total, entry) => total + entry.size, 0) > MOST_BYTES) {
    throw new CannotCheck("It unpacks to over 1 GiB, which is more than this page reads.");
  }
  const members = new Map();
  for (const entry of entries) {
    const name = textOf(entry.name);
    demand(MEMBER_NAME.test(name) && !members.has(name), "The archive has a member that no bundle has, or one twice.");
    if (!name.endsWith("/")) members.set(name, await contentOf(bytes, entry));
  }
  return members;
}

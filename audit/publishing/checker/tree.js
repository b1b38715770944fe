// The log's chain of entries, and its RFC 9162 Merkle tree.

const ENTRIES_AT_ONCE = 2000;
const nodeHash = (left, right) => sha256([1], left, right);

/** Hashes each level's pairs. An odd node at the end moves up as it is, which gives RFC 9162's tree. */
async function rootOf(leaves) {
  let level = leaves;
  while (level.length > 1) {
    const above = [];
    for (let at = 0; at < level.length; at += 2) above.push(level[at + 1] ? nodeHash(level[at], level[at + 1]) : level[at]);
    level = await Promise.all(above);
  }
  return level[0] ?? sha256();
}

/** Checks each entry's link to the one before, gives each header to `visit`, and returns the leaves' hashes. */
async function followChain(log, visit) {
  const lines = [...linesOf(log)];
  const hashes = [];
  for (let first = 0; first < lines.length; first += ENTRIES_AT_ONCE) {
    hashes.push(...(await Promise.all(lines.slice(first, first + ENTRIES_AT_ONCE).map((line) => sha256([0], line)))));
  }
  lines.forEach((line, seq) => {
    const header = jsonOf(line);
    const previous = seq ? hexOf(hashes[seq - 1]) : "0".repeat(64);
    demand(header.v === 1 && header.seq === seq && header.prev === previous, `The log's chain breaks at entry ${seq}.`);
    visit(header);
  });
  return hashes;
}

/** Tells whether the newer tree begins with the older, as in RFC 9162, section 2.1.4.2. */
async function isConsistent(older, newer, proof) {
  if (older.size === newer.size) return !proof.length && areEqual(older.root, newer.root);
  if (older.size === 0) return !proof.length && areEqual(older.root, await sha256());
  const path = Number.isInteger(Math.log2(older.size)) ? [older.root, ...proof] : proof;
  if (!path.length) return false;
  let [node, last] = [BigInt(older.size - 1), BigInt(newer.size - 1)];
  const rise = () => ([node, last] = [node >> 1n, last >> 1n]);
  while (node & 1n) rise();
  let [before, after] = [path[0], path[0]];
  for (const sibling of path.slice(1)) {
    if (last === 0n) return false;
    if (node & 1n || node === last) {
      [before, after] = [await nodeHash(sibling, before), await nodeHash(sibling, after)];
      while (node && !(node & 1n)) rise();
    } else {
      after = await nodeHash(after, sibling);
    }
    rise();
  }
  return last === 0n && areEqual(before, older.root) && areEqual(after, newer.root);
}

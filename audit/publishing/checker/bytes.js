// Bytes and text, and the two ways in which a check can end badly.

/** The bundle is wrong. */
class Fault extends Error {}
/** This browser cannot tell, which is never shown as a pass. */
class CannotCheck extends Error {}

function demand(condition, complaint) {
  if (!condition) throw new Fault(complaint);
}

const bytesOf = (text) => new TextEncoder().encode(text);
const textOf = (bytes) => new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
const jsonOf = (bytes) => JSON.parse(textOf(bytes));
const hexOf = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
const base64Of = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
const areEqual = (one, other) => one.length === other.length && one.every((byte, at) => byte === other[at]);
const grouped = (number) => number.toLocaleString("en");

/** Only the one canonical spelling is read, so that no character of a signed file can change unnoticed. */
function fromBase64(text) {
  const bytes = Uint8Array.from(atob(text), (char) => char.charCodeAt(0));
  demand(base64Of(bytes) === text, "It holds base64 that is not in its canonical form.");
  return bytes;
}

function joined(...parts) {
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

const sha256 = async (...parts) => new Uint8Array(await crypto.subtle.digest("SHA-256", joined(...parts)));

function* linesOf(bytes) {
  for (let start = 0; start < bytes.length; ) {
    const lineEnd = bytes.indexOf(10, start);
    const end = lineEnd < 0 ? bytes.length : lineEnd;
    yield bytes.subarray(start, end);
    start = end + 1;
  }
}

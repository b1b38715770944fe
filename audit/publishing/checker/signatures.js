// Ed25519 keys, C2SP signed notes and cosignatures, and DSSE envelopes.

const NOTE_KEY = 1;
const COSIGNING_KEY = 4;
const PAYLOAD_TYPE = "application/vnd.in-toto+json";

/** Reads `name+hash+base64`. Its `text` and `witnessText` are its spellings as a signer's key and as a witness's. */
async function parseKey(given) {
  const [, name, hash, encoded] = /^([^+\s]+)\+([0-9a-fA-F]{8})\+(\S+)$/.exec(given.trim()) ?? [];
  demand(name, "That is not a verifier key, whose form is name+hash+base64.");
  const raw = fromBase64(encoded);
  const idAs = async (kind) => (await sha256(bytesOf(`${name}\n`), [kind], raw.subarray(1))).subarray(0, 4);
  const ids = { [NOTE_KEY]: await idAs(NOTE_KEY), [COSIGNING_KEY]: await idAs(COSIGNING_KEY) };
  demand(raw.length === 33 && ids[raw[0]] && hexOf(ids[raw[0]]) === hash.toLowerCase(), "A key does not fit its hash.");
  const imported = await crypto.subtle.importKey("raw", raw.subarray(1), "Ed25519", false, ["verify"]);
  const spelled = (kind) => `${name}+${hexOf(ids[kind])}+${base64Of(joined([kind], raw.subarray(1)))}`;
  const verifies = (signature, message) => crypto.subtle.verify("Ed25519", imported, signature, message);
  return { name, ids, verifies, text: spelled(NOTE_KEY), witnessText: spelled(COSIGNING_KEY) };
}

function parseNote(note) {
  const gap = note.lastIndexOf("\n\n");
  demand(gap >= 0 && note.endsWith("\n"), "It holds something that is not a signed note.");
  const signatures = note.slice(gap + 2, -1).split("\n").map((line) => {
    const [, name, encoded] = /^\u2014 (\S+) (\S+)$/.exec(line) ?? [];
    demand(name, "A note has a line that is not a signature.");
    return { name, raw: fromBase64(encoded) };
  });
  return { text: note.slice(0, gap + 1), signatures };
}

function signaturesBy(note, key, kind) {
  const own = note.signatures.filter(({ name, raw }) => name === key.name && areEqual(raw.subarray(0, 4), key.ids[kind]));
  return own.map(({ raw }) => raw.subarray(4));
}

async function isSignedBy(note, key) {
  const verdicts = signaturesBy(note, key, NOTE_KEY).map((signature) => key.verifies(signature, bytesOf(note.text)));
  return (await Promise.all(verdicts)).includes(true);
}

async function isCosignedBy(note, key) {
  const verdicts = signaturesBy(note, key, COSIGNING_KEY).map((raw) => {
    const seconds = BigInt(`0x${hexOf(raw.subarray(0, 8))}`);
    return key.verifies(raw.subarray(8), bytesOf(`cosignature/v1\ntime ${seconds}\n${note.text}`));
  });
  return (await Promise.all(verdicts)).includes(true);
}

function treeHeadOf(note) {
  const [origin, size, root] = note.text.split("\n");
  demand(origin && /^(0|[1-9][0-9]{0,14})$/.test(size), "A note is not a checkpoint.");
  return { origin, size: Number(size), root: fromBase64(root) };
}

/** Checks an envelope by its own key, which shows that it is whole, but not whose it is. */
async function openStatement(envelope, predicateType, name) {
  const outer = jsonOf(envelope);
  const [{ keyid, sig }] = outer.signatures;
  const [signer, payload] = [await parseKey(keyid), fromBase64(outer.payload)];
  const escaped = (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const signature = `{"keyid": ${JSON.stringify(signer.text).replace(/[^ -~]/g, escaped)}, "sig": "${sig}"}`;
  const canonical = `{"payloadType": "${PAYLOAD_TYPE}", "payload": "${outer.payload}", "signatures": [${signature}]}`;
  const signed = joined(bytesOf(`DSSEv1 ${PAYLOAD_TYPE.length} ${PAYLOAD_TYPE} ${payload.length} `), payload);
  const holds = textOf(envelope) === canonical && (await signer.verifies(fromBase64(sig), signed));
  demand(holds, `${name} was changed: its signature does not hold.`);
  const statement = jsonOf(payload);
  const isExpected = statement._type === "https://in-toto.io/Statement/v1" && statement.predicateType === predicateType;
  demand(isExpected, `${name} signs another kind of statement.`);
  const subjects = new Map(statement.subject.map((subject) => [subject.name, subject.digest.sha256]));
  return { signer, subjects, predicate: statement.predicate };
}

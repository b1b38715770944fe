// The checks of a bundle, in order. Each says in a sentence what it found, or throws.

const FORMATS = ["airlock-report/1", "airlock-report/2"];
const ENVELOPE = "report.dsse.json";
// A report writes these entries itself. They only open commitments, so a witness need not have seen them.
const AFTER_WITNESSING = ["spot-check.fixed", "canaries.revealed", "spot-check.hosts", "report.cut", "report.issued"];

class BundleCheck {
  /** `keys` are those that the reader trusts, and `compareWithPage` throws if the page shows another report. */
  constructor(bytes, keys, compareWithPage) {
    Object.assign(this, { bytes, keys, compareWithPage });
  }

  member(name) {
    demand(this.members.has(name), `${name} is missing.`);
    return this.members.get(name);
  }

  async files() {
    this.members = await unzip(this.bytes);
    this.signed = await openStatement(this.member(ENVELOPE), "urn:airlock:report:v1", ENVELOPE);
    for (const [name, digest] of this.signed.subjects) {
      demand(hexOf(await sha256(this.member(name))) === digest, `${name} was changed: it is not the file that was signed.`);
    }
    for (const name of this.members.keys()) {
      const isCovered = this.signed.subjects.has(name) || name === ENVELOPE || name.startsWith("opinions/");
      demand(isCovered, `${name} is not covered by the signature.`);
    }
    if (!FORMATS.includes(this.signed.predicate.format)) throw new CannotCheck("This page does not know its format.");
    this.report = jsonOf(this.member("report.json"));
    return "Every file is the one that was signed.";
  }

  async log() {
    const note = parseNote(textOf(this.member("checkpoint")));
    const head = (this.head = treeHeadOf(note));
    const { signer } = this.signed;
    demand(signer.name === head.origin && (await isSignedBy(note, signer)), "The checkpoint's signature does not hold.");
    this.facts = { "log.opened": [], "key.rotated": [], "inventory.uploaded": [] };
    const leaves = await followChain(this.member("log.jsonl"), (header) => {
      this.facts[header.kind]?.push(header.facts);
      if (!AFTER_WITNESSING.includes(header.kind)) this.counted = header.seq + 1;
    });
    demand(leaves.length === head.size && areEqual(await rootOf(leaves), head.root), "The log is not its checkpoint's.");
    const pinned = this.report.pinned.checkpoint;
    demand(pinned.size === head.size && pinned.root === base64Of(head.root), "The report is of another log.");
    return `The log's ${grouped(head.size)} entries form one chain, and their tree is the signed one.`;
  }

  async key() {
    const keys = [await parseKey(this.facts["log.opened"][0].key)];
    for (const rotation of this.facts["key.rotated"]) {
      const note = parseNote(rotation.note);
      const [title, successor] = note.text.split("\n");
      const isHandedOn = title === "airlock key rotation v1" && (await isSignedBy(note, keys.at(-1)));
      demand(isHandedOn, "The log's key was rotated, but the outgoing key did not sign that.");
      keys.push(await parseKey(successor));
    }
    const trusted = await Promise.all(this.keys.map(parseKey));
    const isTrusted = keys.some((key) => trusted.some((given) => given.text === key.text));
    demand(isTrusted && keys.at(-1).text === this.signed.signer.text, "It is not signed by the key above, or its successor.");
    return "The signer is the key above, or follows from it.";
  }

  async witnesses() {
    const [listed, said] = [this.report.checks.witnesses, []];
    const cosignatures = jsonOf(this.member("witnesses.json"));
    demand(cosignatures.length === listed.length, "The report lists other witnesses than the bundle has.");
    for (const [at, cosigned] of cosignatures.entries()) {
      const [key, note] = [await parseKey(cosigned.key), parseNote(cosigned.note)];
      demand(await isCosignedBy(note, key), `The cosignature of ${key.name} does not hold.`);
      const seen = treeHeadOf(note);
      const [older, newer] = seen.size < this.head.size ? [seen, this.head] : [this.head, seen];
      const isThisLog = seen.origin === this.head.origin && (await isConsistent(older, newer, cosigned.proof.map(fromBase64)));
      demand(isThisLog, `The witness ${key.name} cosigned another log than this one.`);
      demand(listed[at].key === key.witnessText && listed[at].entries === older.size, "The report misstates a witness.");
      const extent = older.size < this.counted ? `only ${grouped(older.size)} of the ${grouped(this.counted)}` : "all the";
      said.push(`The witness ${key.witnessText} saw ${extent} entries that were counted.`);
    }
    return said.join(" ") || "No witness cosigned this log, so it rests on the word of whoever runs the service.";
  }

  async otherSignatures() {
    const said = [];
    for (const upload of this.facts["inventory.uploaded"]) {
      const digest = this.signed.subjects.get(`inventories/${upload.upload}.jsonl`);
      demand(!digest || digest === upload.sha256, "An inventory is not the one that the log names.");
      if (digest && (upload.signature || upload.key)) {
        const note = parseNote(upload.signature);
        const holds = note.text === `airlock inventory slice v1\n${digest}\n` && (await isSignedBy(note, await parseKey(upload.key)));
        demand(holds, "A provider's signature on an inventory does not hold.");
        said.push(`An inventory is signed by ${upload.key}.`);
      }
    }
    for (const name of [...this.members.keys()].filter((each) => each.startsWith("opinions/"))) {
      const { signer, subjects } = await openStatement(this.member(name), "urn:airlock:opinion:v1", name);
      const isOnThis = subjects.size === 1 && subjects.get("report.json") === this.signed.subjects.get("report.json");
      demand(isOnThis, `${name} is an opinion on another report.`);
      said.push(`It is countersigned by ${signer.text}.`);
    }
    return [...new Set(said)].join(" ") || "No provider and no auditor has signed it.";
  }

  bounds() {
    const { results, audit } = this.report;
    const chanceOfError = results.reduce((sum, result) => sum + 1 - result.confidence, 0);
    demand(chanceOfError <= (1 - audit.confidence) * (1 + TOLERANCE), "The bounds have less confidence than is stated.");
    for (const result of results) {
      if (result.runs + result.unlogged > MOST_RUNS) throw new CannotCheck("It counts too many runs for this page.");
      demand(isItsBound(result), `The bound for ${result.name} does not follow from its counts.`);
      demand(result.flagged >= leastFlagged(result), `The limit for ${result.name} does not follow from what was read.`);
      const isSaid = result.upper === 1 || result.claim.includes(` ${percentAtMost(result.upper)}`);
      demand(isSaid, `The claim for ${result.name} does not state its bound.`);
    }
    return "Each bound follows from its counts.";
  }

  page() {
    this.compareWithPage(this.report, this.signed.subjects.get("report.json"));
    return "This page shows the signed claims.";
  }

  /** Gives the `verdict`, which is `passed`, `failed` or `unchecked`, what was `found` so far, and any `problem`. */
  async run() {
    const found = [];
    try {
      await requireCapableBrowser();
      for (const step of [this.files, this.log, this.key, this.witnesses, this.otherSignatures, this.bounds, this.page]) {
        found.push(await step.call(this));
      }
      return { verdict: "passed", found };
    } catch (error) {
      if (error instanceof CannotCheck) return { verdict: "unchecked", found, problem: error.message };
      const problem = error instanceof Fault ? error.message : "It is damaged, or lacks something that it must hold.";
      return { verdict: "failed", found, problem };
    }
  }
}

async function requireCapableBrowser() {
  try {
    new DecompressionStream("deflate-raw");
    await crypto.subtle.generateKey("Ed25519", false, ["sign", "verify"]);
  } catch {
    throw new CannotCheck("This needs a recent browser, and the page by HTTPS or as a saved file.");
  }
}

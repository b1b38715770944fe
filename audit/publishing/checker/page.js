// The page's form, and the comparison of what the page shows with what was signed.

const UNSEEN = /(?![\n\t])[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Zl}\p{Zp}\u034f\u115f\u1160\u2800\u3164\uffa0\ufe00-\ufe0e\u{e0100}-\u{e01ef}]/gu;
const codeOf = (char) => char.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
const spaced = (text) => text.trim().replace(/\s+/g, " ");

// An element's `data-as` says how its signed value is written.
const SHOWN_AS = {
  text: (value) => String(value).replace(UNSEEN, (char) => `⟨U+${codeOf(char)}⟩`),
  number: grouped,
  moment: (value) => `${value.slice(0, 10)} ${value.slice(11, 19)}`,
  bound: (value) => (value === 1 ? "no bound" : percentAtMost(value)),
};
const VERDICTS = {
  passed: "The bundle passes every check that this page makes.",
  failed: "The bundle fails.",
  unchecked: "The bundle was not checked. Use airlock verify.",
};

function compareWithPage(report, digest) {
  demand(document.getElementById("digest").textContent === digest, "This bundle is of another report than the page's.");
  const shown = new Set();
  for (const element of document.querySelectorAll("[data-signed]")) {
    const value = element.dataset.signed.split(".").reduce((inner, key) => inner[key], report);
    const signed = spaced(SHOWN_AS[element.dataset.as ?? "text"](value));
    demand(spaced(element.textContent) === signed, `The page does not show what was signed, which is: ${signed}`);
    if (element.checkVisibility()) shown.add(element.dataset.signed);
  }
  const claims = report.results.map((_, at) => `results.${at}.claim`);
  const assumptions = report.assumptions.map((_, at) => `assumptions.${at}`);
  const isWhole = ["audit.lab", "audit.start", "audit.end", ...claims, ...assumptions].every((path) => shown.has(path));
  demand(isWhole && report.sample_data === Boolean(document.getElementById("sample")), "The page leaves out part of the report.");
}

function say(outcome, heading, lines = []) {
  const box = document.getElementById("outcome");
  const element = (tag, text) => Object.assign(document.createElement(tag), { textContent: SHOWN_AS.text(text) });
  const list = document.createElement("ul");
  list.append(...lines.map((line) => element("li", line)));
  box.dataset.verdict = outcome;
  box.replaceChildren(element("b", heading), list);
}

let latestCheck = 0;

async function checkChosenFile() {
  const [file] = document.getElementById("bundle").files;
  const thisCheck = ++latestCheck;
  if (!file) return say("", "");
  if (file.size > MOST_BYTES) return say("unchecked", `${VERDICTS.unchecked} It is over 1 GiB.`);
  say("checking", "Checking…");
  const keys = document.getElementById("keys").value.split(/\s+/).filter(Boolean);
  const { verdict, found, problem } = await new BundleCheck(new Uint8Array(await file.arrayBuffer()), keys, compareWithPage).run();
  const wasWithdrawn = verdict === "passed" && document.getElementById("withdrawn");
  const heading = [VERDICTS[verdict], problem, wasWithdrawn && "But its auditor has withdrawn it."].filter(Boolean).join(" ");
  if (thisCheck === latestCheck) say(verdict, heading, verdict === "passed" ? found : []);
}

say("", ""); // A page that was saved after a check must not open with that check's result.
for (const id of ["bundle", "keys"]) document.getElementById(id).addEventListener("change", checkChosenFile);

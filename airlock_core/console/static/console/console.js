// Small aids, each switched on by an attribute.
"use strict";

// data-confirm on a button: ask before something that cannot be undone. data-copy: copy that element's text.
// data-confirm-if-set: ask only if that field was given a new value. data-unfold: open every folded part of that element.
document.addEventListener("click", (event) => {
  const { confirm: question, confirmIfSet, copy, unfold } = event.target.closest("button")?.dataset ?? {};
  const field = confirmIfSet && document.getElementById(confirmIfSet);
  const isHarmless = field && ["", field.defaultValue].includes(field.value);
  if (question && !isHarmless && !confirm(question)) event.preventDefault();
  if (unfold) document.getElementById(unfold).querySelectorAll("details").forEach((part) => (part.open = true));
  if (copy) {
    const source = document.getElementById(copy);
    getSelection().selectAllChildren(source);
    navigator.clipboard?.writeText(source.textContent).then(() => (event.target.textContent = "Copied"), () => {});
  }
});

// A form that is on its way is not sent again. A page that comes back from the browser's history can send it anew.
const formsOnTheirWay = new Set();
document.addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.getAttribute("method") !== "post") return;
  if (formsOnTheirWay.has(event.target)) return event.preventDefault();
  formsOnTheirWay.add(event.target);
  setTimeout(() => formsOnTheirWay.delete(event.target), 5000);
});
addEventListener("pageshow", () => formsOnTheirWay.clear());

// The cited text is brought into view: in the step that a link names, or with data-show-cited the first one.
function showCited() {
  const within = location.hash ? document.querySelector(".timeline > :target") : document.querySelector("[data-show-cited]");
  within?.querySelector("mark")?.scrollIntoView({ block: location.hash ? "center" : "nearest" });
}
for (const name of ["load", "hashchange"]) addEventListener(name, showCited);

// data-key: a key that presses this button, follows this link or enters this field. Escape leaves a field.
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.target.matches("input:not([type=checkbox]), textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const target = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === event.key);
  if (!target) return;
  event.preventDefault();
  if (target.matches("input:not([type=checkbox]), textarea")) target.focus();
  else target.click();
});

document.addEventListener("htmx:xhr:progress", (event) => {
  const bar = event.target.querySelector("progress");
  if (bar && event.detail.total) Object.assign(bar, { hidden: false, value: event.detail.loaded / event.detail.total });
});

// A list that could not be refreshed must not pass for a current one.
document.addEventListener("htmx:afterRequest", (event) => {
  document.getElementById("offline").hidden = event.detail.successful === true;
  const bar = event.target.matches("form") && event.target.querySelector("progress");
  if (bar) bar.hidden = true;
});

// What scrolls must be reachable by keyboard.
function reachScrollers() {
  for (const box of document.querySelectorAll(".table, pre")) {
    if (box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight) box.tabIndex = 0;
  }
}
for (const name of ["DOMContentLoaded", "resize", "htmx:afterSettle", "toggle"]) addEventListener(name, reachScrollers, true);

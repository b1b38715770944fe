// Small aids, each switched on by an attribute.
"use strict";

// data-confirm on a button: ask before something that cannot be undone. data-copy: copy that element's text.
// data-unfold: open every folded part of that element.
document.addEventListener("click", (event) => {
  const { confirm: question, copy, unfold } = event.target.closest("button")?.dataset ?? {};
  if (question && !confirm(question)) event.preventDefault();
  if (unfold) document.getElementById(unfold).querySelectorAll("details").forEach((part) => (part.open = true));
  if (copy) {
    const source = document.getElementById(copy);
    getSelection().selectAllChildren(source);
    navigator.clipboard?.writeText(source.textContent).then(() => (event.target.textContent = "Copied"), () => {});
  }
});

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

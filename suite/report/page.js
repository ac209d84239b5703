"use strict";
// The address holds the view, as #case=NAME&case=NAME&filter=WORDS&verdict=VERDICT. Its cases are
// in the order in which they were opened, and the page goes to the last.

function offerCopy(box) {
  const [command, button] = box.querySelectorAll("code, button");
  button.hidden = false;
  button.onclick = async () => {
    getSelection().selectAllChildren(command);
    // The clipboard's interface is absent over plain http, and can be refused.
    const copied = await Promise.resolve().then(() => navigator.clipboard.writeText(command.textContent))
      .then(() => true, () => document.execCommand("copy"));
    button.textContent = copied ? "Copied" : "Selected";
  };
  button.onblur = () => { button.textContent = "Copy"; };
}

// A row's details wait in a <noscript>, unparsed, until it is opened.
function fillIn(row) {
  const waiting = row.querySelector(":scope > div > noscript");
  if (waiting) waiting.parentNode.innerHTML = waiting.textContent;
}

function* around(element) {
  while ((element = element.parentNode.closest("details, section"))) yield element;
}

// The page holds a fold or a row open to show what is inside it, and lets go again.
function hold(fold, isNeeded) {
  if (isNeeded ? fold.open : !fold.classList.contains("held")) return;
  fold.classList.toggle("held", isNeeded);
  fold.open = isNeeded;
}

function matcher(form) {
  const words = form.filter.value.toLowerCase().split(/[\s*]+/), wanted = form.verdict.value;
  return ({name, verdict}) => words.every(word => name.toLowerCase().includes(word)) &&
                              ["", verdict].includes(wanted);
}

function filterCases({form, cases, opened}) {
  const isFiltered = Boolean(form.filter.value || form.verdict.value);
  const matching = new Set(cases.filter(matcher(form)).map(one => one.row));
  const shown = new Set(matching), needed = new Set();
  for (const row of isFiltered ? matching : [])
    for (const outer of around(row)) {
      shown.add(outer);
      if (!matching.has(outer)) needed.add(outer);
    }
  for (const row of opened)
    if (matching.has(row)) [...around(row)].forEach(outer => needed.add(outer));
  for (const element of document.querySelectorAll("main :is(section, details, .pointer)")) {
    const isHidden = isFiltered && !shown.has(element);
    if (element.hidden !== isHidden) element.hidden = isHidden;
    if (element.tagName === "DETAILS") hold(element, needed.has(element));
  }
  form.shown.value = `${matching.size} of ${cases.length}`;
}

function describeView({form, cases, opened}) {
  const visible = new Set(cases.filter(one => opened.has(one.row)).filter(matcher(form)).map(one => one.row));
  const fields = [...[...opened].filter(row => visible.has(row)).map(row => ["case", row.dataset.name]),
                  ["filter", form.filter.value], ["verdict", form.verdict.value]];
  return new URLSearchParams(fields.filter(([, value]) => value)).toString();
}

function sayMissing(names) {
  const notice = document.querySelector("#missing");
  notice.textContent = `This report has no case named ${names.join(", ")}.`;
  notice.hidden = !names.length;
  if (names.length) scrollTo(0, 0);
}

function setOpen({opened}, row, isOpen) {
  row.classList.remove("held");
  opened.delete(row);
  if (isOpen) {
    opened.add(row);
    fillIn(row);
  }
}

function restoreView(view) {
  const {form, cases, opened} = view;
  const fields = new URLSearchParams(location.hash.slice(1));
  const byName = new Map(cases.map(one => [one.name, one]));
  const wanted = fields.getAll("case").map(name => byName.get(name)).filter(Boolean);
  const target = wanted.at(-1);
  form.filter.value = fields.get("filter") ?? "";
  form.verdict.value = fields.get("verdict") ?? "";
  form.verdict.selectedIndex = Math.max(form.verdict.selectedIndex, 0);
  if (target && !matcher(form)(target)) form.reset();
  for (const row of opened) row.open = false;
  opened.clear();
  for (const {row} of wanted) setOpen(view, row, row.open = true);
  filterCases(view);
  sayMissing(fields.getAll("case").filter(name => !byName.has(name)));
  if (target) goTo(target.row);
}

// Images above it that are still loading would push it down.
function goTo(row) {
  row.scrollIntoView();
  row.querySelector("summary").focus({preventScroll: true});
  const images = [...document.querySelectorAll(".case[open] > div > :is(picture, .pictures) img")];
  for (const image of images) image.loading = "eager";
  Promise.allSettled(images.map(image => image.decode())).then(() => row.scrollIntoView());
}

function followAddress(view) {
  const {form} = view;
  let address, isTyping = false;
  const restore = () => {
    restoreView(view);
    address = describeView(view);
    isTyping = false;
  };
  // A typed word is one step for Back, not one a letter.
  const remember = typed => {
    const now = describeView(view);
    if (now === address) return;
    history[typed && isTyping ? "replaceState" : "pushState"](null, "", `#${now}`);
    [address, isTyping] = [now, typed];
  };
  form.oninput = form.onchange = event => {
    filterCases(view);
    remember(event.target === form.filter);
  };
  // The keyboard clicks a summary too. It comes before the row opens or closes.
  addEventListener("click", ({target}) => {
    const link = target.closest("a"), row = target.closest("summary")?.parentNode;
    if (link?.href === location.href) restore();
    if (link || !row) return;
    row.classList.remove("held");
    if (row.matches(".case")) setOpen(view, row, !row.open);
    remember(false);
  });
  // As when the browser's own search opens a row.
  addEventListener("toggle", ({target}) => target.matches(".case[open]:not(.held)") && fillIn(target), true);
  addEventListener("hashchange", restore);
  restore();
}

addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll("#rerun").forEach(offerCopy);
  const form = document.querySelector("form");
  if (!form) return sayMissing(new URLSearchParams(location.hash.slice(1)).getAll("case"));
  const cases = [...document.querySelectorAll(".case")].map(row => ({
    row,
    name: row.dataset.name,
    verdict: row.querySelector(".verdict").textContent,
  }));
  for (const verdict of new Set(cases.map(one => one.verdict)))
    form.verdict.add(new Option(verdict));
  form.onsubmit = () => false;
  form.hidden = false;
  followAddress({form, cases, opened: new Set()});
});

"use strict";
const misses = [...document.querySelectorAll(".miss")];
const selects = [...document.querySelectorAll("#filters select")];
const chosenFilters = () => selects.filter((select) => select.value);
// A miss lists all the values that it has, since it can have several causes.
const passes = (miss, filters) =>
  filters.every(({ name, value }) => miss.dataset[name].split(" ").includes(value));
const inWords = (select) => `${select.name} “${select.selectedOptions[0].dataset.words}”`;
const listOf = (filters) => new Intl.ListFormat("en").format(filters.map(inWords));

function filtersAsQuery() {
  const pairs = chosenFilters().map(({ name, value }) => `${name}=${value}`);
  return pairs.length ? `?${pairs.join("&")}` : "";
}

function setFilters(query) {
  const values = new Map(query.split("&").map((pair) => pair.split("=")));
  for (const select of selects) {
    select.value = values.get(select.name) ?? "";
    // An address from an older report may name a value that no miss has now.
    if (select.selectedIndex < 0) select.value = "";
  }
  applyFilters();
}

function applyFilters() {
  if (!misses.length) return;
  const chosen = chosenFilters();
  for (const miss of misses) miss.hidden = !passes(miss, chosen);
  const shown = misses.filter((miss) => !miss.hidden).length;
  document.getElementById("shown").textContent = shown.toLocaleString("en");
  document.getElementById("chosen").textContent = chosen.length ? `, with ${listOf(chosen)}` : "";
  document.getElementById("nothing").hidden = shown > 0;
  if (!shown) explainNothing(chosen);
  for (const link of document.querySelectorAll("nav a")) {
    link.hash = link.hash.split("?")[0] + filtersAsQuery();
  }
}

function explainNothing(chosen) {
  const clearing = (name, words) => {
    const button = Object.assign(document.createElement("button"), { textContent: words });
    button.dataset.clear = name;
    return button;
  };
  const buttons = chosen.map((select) => {
    const others = chosen.filter((other) => other !== select);
    const left = misses.filter((miss) => passes(miss, others)).length;
    return clearing(select.name, `Clear ${select.name}: ${left.toLocaleString("en")} left`);
  });
  const [sentence, choices] = document.getElementById("nothing").children;
  sentence.textContent = `No miss has ${listOf(chosen)} together.`;
  choices.replaceChildren(...buttons, clearing("", "Clear all filters"));
}


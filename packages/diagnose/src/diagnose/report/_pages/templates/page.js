"use strict";
// The address holds a place and the filters, as in #place?filter=value, and nothing else is kept.
// Scrolling back and forward through history is the browser's own.
const byId = (id) => document.getElementById(id);
const misses = [...document.querySelectorAll(".miss")];
const selects = [...document.querySelectorAll("#filters select")];
const chosenFilters = () => selects.filter((select) => select.value);
// A miss lists all the values that it has, since it can have several causes.
const passes = (miss, filters) =>
  filters.every(({ name, value }) => miss.dataset[name].split(" ").includes(value));
const inWords = (select) => `${select.name} “${select.selectedOptions[0].dataset.words}”`;
const listOf = (filters) => new Intl.ListFormat("en").format(filters.map(inWords));
const shownMisses = () => misses.filter((miss) => !miss.hidden);

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function addressOf(place) {
  const pairs = chosenFilters().map(({ name, value }) => `${name}=${value}`);
  return `#${place}${pairs.length ? `?${pairs.join("&")}` : ""}`;
}

// Gives the parts of the query that name no filter.
function setFilters(query) {
  const pairs = query.split("&").filter(Boolean).map((pair) => pair.split("="));
  for (const select of selects) {
    select.querySelector(".unknown")?.remove();
    const value = pairs.find(([name]) => name === select.name)?.[1] ?? "";
    select.value = value;
    if (select.selectedIndex >= 0) continue;
    const option = new Option(`${decoded(value)} (0)`, value, false, true);
    option.className = "unknown";
    option.dataset.words = decoded(value);
    select.add(option);
  }
  applyFilters();
  return pairs.filter(([name]) => !selects.some((select) => select.name === name));
}

function applyFilters() {
  if (!misses.length) return;
  const chosen = chosenFilters();
  for (const miss of misses) miss.hidden = !passes(miss, chosen);
  const shown = shownMisses().length;
  byId("shown").textContent = shown.toLocaleString("en");
  byId("chosen").textContent = chosen.length ? `, with ${listOf(chosen)}` : "";
  byId("nothing").hidden = shown > 0;
  if (!shown) explainNothing(chosen);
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
  const [sentence, choices] = byId("nothing").children;
  sentence.textContent = `No miss has ${listOf(chosen)}${chosen.length > 1 ? " together" : ""}.`;
  choices.replaceChildren(...buttons, clearing("", "Clear all filters"));
}

// Each miss carries its own line of CSV. Only the notes, on the first row, are written here.
function saveShownMisses(link) {
  const { heading, notes } = link.dataset;
  const caption = `${notes} ${byId("count").textContent}`.replaceAll('"', '""');
  const rows = shownMisses().map((miss, row) => `${miss.dataset.csv},${row ? "" : `"${caption}"`}`);
  URL.revokeObjectURL(link.href);
  link.href = URL.createObjectURL(new Blob([[heading, ...rows, ""].join("\r\n")]));
}

// What an item opens to stays inert until it is wanted, since building it all would be slow.
function fill(item) {
  const stored = item.querySelector(":scope > script");
  if (!stored) return;
  stored.outerHTML = stored.textContent;
  const told = item.querySelector(".told");
  const facts = told && byId(`facts:${told.dataset.of}`);
  if (facts) told.innerHTML = facts.textContent;
  else told?.remove();
  const steps = item.querySelector(".steps");
  if (!steps) return;
  steps.innerHTML = byId(`conversation:${steps.dataset.of}`).textContent;
  for (const step of steps.querySelectorAll(`[data-call="${item.dataset.call}"]`)) {
    step.classList.add("evidence");
  }
}

function say(message) {
  byId("lost").textContent = message;
  byId("lost").hidden = !message;
}

// An entry of the history is marked once it has been obeyed, so that a return to it is known.
function setAddress(address) {
  history.replaceState(true, "", address);
}

function obeyAddress(scroll) {
  const [id, query = ""] = location.hash.slice(1).split("?");
  const unknown = setFilters(query).map((pair) => decoded(pair.join("=")));
  const target = byId(id);
  say(unknown.length ? `This page has no filter “${unknown.join("&")}”, so it is not applied.` : "");
  if (id && !target) {
    const kind = id.includes("/") ? "miss" : "part";
    say(`This page has no ${kind} “${decoded(id)}”. The link may be for another report.`);
  }
  if (target?.matches(".item")) {
    if (target.hidden) setFilters("");
    if (target.matches(".folded")) target.parentNode.querySelector(":scope > .unfold input").checked = true;
    fill(target);
    target.open = true;
  }
  if (id) setAddress(addressOf(id));
  if (!target || !scroll) return;
  const focused = target.querySelector(":scope > summary, #count") ?? target;
  focused.focus({ preventScroll: true });
  // Scrolling brings rows on screen, which then take their true height and move the rest.
  target.scrollIntoView();
  requestAnimationFrame(() => requestAnimationFrame(() => target.scrollIntoView()));
}

function filtersChanged() {
  say("");
  applyFilters();
  setAddress(addressOf("misses"));
}

document.addEventListener("click", (event) => {
  const item = event.target.closest(".item > summary")?.parentNode;
  const clear = event.target.closest("[data-clear]")?.dataset.clear;
  const link = event.target.closest("a");
  if (item) {
    say("");
    fill(item);
    if (item.id) setAddress(addressOf(item.open ? item.closest("section").id : item.id));
  } else if (clear !== undefined) {
    for (const select of selects) if (!clear || select.name === clear) select.value = "";
    filtersChanged();
    // The button may just have gone, and the keyboard's place with it.
    if (!event.target.isConnected || byId("nothing").contains(event.target)) byId("count").focus();
  } else if (link?.id === "save-misses") {
    saveShownMisses(link);
  } else if (link?.matches('[href^="#"]') && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    const address = link.hash.includes("?") ? link.hash : addressOf(link.hash.slice(1));
    if (address !== location.hash) history.pushState(null, "", address);
    obeyAddress(true);
  }
});
byId("filters")?.addEventListener("change", filtersChanged);
// The browser itself may open an item, as it does to show a search. Toggle events do not bubble.
document.addEventListener("toggle", ({ target }) => target.matches(".item") && fill(target), true);
addEventListener("popstate", () => obeyAddress(!history.state));
// Any earlier, and the browser's own jump to the link would take the focus away again.
addEventListener("load", () => obeyAddress(!history.state || !!document.querySelector(".item:target")));

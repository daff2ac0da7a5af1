// The address names the item last opened and the filters: #item?filter=value. The entry in the
// browser's history also holds all that is open and what is on screen, for Back and for a reload.
const openItems = new Set();

function fill(item) {
  const stored = item.querySelector(":scope > script");
  if (!stored) return;
  stored.outerHTML = stored.textContent;
  const steps = item.querySelector(".steps");
  if (!steps) return;
  steps.innerHTML = document.getElementById(`conversation:${steps.dataset.of}`).textContent;
  for (const step of steps.querySelectorAll(`[data-call="${item.dataset.call}"]`)) {
    step.classList.add("evidence");
  }
}

function setOpen(item, open) {
  if (open) fill(item);
  item.open = open;
  openItems.delete(item);
  if (open) openItems.add(item);
}

const unfolders = () => [...document.querySelectorAll(".unfold input")];
const partsOf = (item) => [...item.querySelectorAll("details")];

// Rows that are off screen have only a guessed height, so a place is an element and not a distance.
function currentPlace() {
  const seen = document.elementFromPoint(innerWidth / 2, innerHeight / 4)?.closest("[id]");
  return {
    open: [...openItems].map((item) => [item.id, partsOf(item).map((part) => part.open)]),
    unfolded: unfolders().map((box) => box.checked),
    id: seen?.id ?? "",
    top: seen ? seen.getBoundingClientRect().top : -scrollY,
  };
}

const remember = () => history.replaceState(currentPlace(), "");

function follow(section) {
  const item = [...openItems].findLast((each) => !each.hidden);
  const address = `#${item?.id ?? section}${filtersAsQuery()}`;
  if (address !== location.hash) history.pushState(currentPlace(), "", address);
}

function returnTo({ open, unfolded, id, top }) {
  for (const item of [...openItems]) setOpen(item, false);
  for (const [name, parts] of open) {
    const item = document.getElementById(name);
    if (!item) continue;
    setOpen(item, true);
    partsOf(item).forEach((part, index) => (part.open = parts[index]));
  }
  unfolders().forEach((box, index) => (box.checked = unfolded[index]));
  const seen = document.getElementById(id) ?? document.documentElement;
  settle(() => scrollBy(0, seen.getBoundingClientRect().top - top));
}

function goTo(target) {
  if (target.matches(".item")) {
    if (target.hidden) setFilters("");
    if (target.matches(".folded")) target.parentNode.querySelector(":scope > .unfold input").checked = true;
    setOpen(target, true);
    target.querySelector("summary").focus({ preventScroll: true });
  }
  settle(() => target.scrollIntoView());
}

// Scrolling brings rows on screen, which then take their true height and move the rest.
function settle(scroll) {
  scroll();
  requestAnimationFrame(() => requestAnimationFrame(() => (scroll(), remember())));
}

function obeyAddress() {
  const [id, query = ""] = location.hash.slice(1).split("?");
  setFilters(query);
  const target = document.getElementById(id);
  if (history.state) returnTo(history.state);
  else if (target) goTo(target);
}

document.addEventListener("click", (event) => {
  const item = event.target.closest(".item > summary")?.parentNode;
  const clear = event.target.closest("[data-clear]")?.dataset.clear;
  remember();
  if (item) {
    event.preventDefault();
    setOpen(item, !item.open);
    follow(item.closest("section").id);
  } else if (clear !== undefined) {
    for (const select of selects) if (!clear || select.name === clear) select.value = "";
    applyFilters();
    follow("misses");
    // The button may just have gone, and the keyboard's place with it.
    if (!event.target.checkVisibility()) selects[0].focus({ preventScroll: true });
  }
});
document.getElementById("filters")?.addEventListener("change", () => {
  remember();
  applyFilters();
  follow("misses");
});
// The browser itself may open an item, as it does to show a search. Toggle events do not bubble.
document.addEventListener("toggle", ({ target }) => target.matches(".item") && fill(target), true);

let resting;
addEventListener("scroll", () => {
  clearTimeout(resting);
  resting = setTimeout(remember, 150);
});
addEventListener("beforeunload", remember);
history.scrollRestoration = "manual";
addEventListener("popstate", obeyAddress);
// Any earlier, and the browser's own jump to the link would take the focus away again.
addEventListener("load", obeyAddress);


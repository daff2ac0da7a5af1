"use strict";
const misses = [...document.querySelectorAll(".miss")];
const form = document.getElementById("filters");
const selects = [...form.querySelectorAll("select")];

function applyFilters() {
  const chosen = selects.filter((select) => select.value);
  let shown = 0;
  for (const miss of misses) {
    // Options are numbers, and a miss lists those that it has: it can have several causes.
    miss.hidden = !chosen.every(({ name, value }) => miss.dataset[name].split(" ").includes(value));
    shown += !miss.hidden;
  }
  document.getElementById("shown").textContent = shown.toLocaleString("en");
}

function clearFilters() {
  for (const select of selects) select.value = "";
  applyFilters();
}

// What a miss opens to is kept as inert, already escaped markup until it is wanted.
// Building it all at load is what would make a large report slow.
function fill(miss) {
  const stored = miss.querySelector("script");
  if (!stored) return;
  stored.outerHTML = stored.textContent;
  const steps = miss.querySelector(".steps");
  steps.innerHTML = document.getElementById(`talk-${miss.dataset.talk}`).textContent;
  for (const step of steps.querySelectorAll(`[data-call="${miss.dataset.call}"]`)) {
    step.classList.add("evidence");
  }
}

function openLinkedMiss() {
  const miss = document.getElementById(location.hash.slice(1));
  if (!misses.includes(miss)) return;
  if (miss.hidden) clearFilters();
  fill(miss);
  miss.open = true;
  miss.querySelector("summary").focus({ preventScroll: true });
  miss.scrollIntoView();
}

form.addEventListener("change", applyFilters);
document.getElementById("clear").addEventListener("click", clearFilters);
for (const button of document.querySelectorAll("button[data-cause]")) {
  button.addEventListener("click", () => {
    clearFilters();
    form.elements.cause.value = button.dataset.cause;
    applyFilters();
    form.elements.cause.focus({ preventScroll: true });
    document.getElementById("misses").scrollIntoView();
  });
}
// Toggle events do not bubble.
document.addEventListener("toggle", ({ target }) => target.matches(".miss") && fill(target), true);
addEventListener("hashchange", openLinkedMiss);
// Any earlier, and the browser's own jump to the link would take the focus away again.
addEventListener("load", openLinkedMiss);

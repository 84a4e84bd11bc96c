const PAGE = 500;
// Up to here every case is built at once, so that the browser's own Find reaches inside them.
const FEW_CASES = 150;
const MOST_OPENED_FOR_PRINT = 200;

const form = document.getElementById("filters");
const parts = JSON.parse(document.getElementById("results").dataset.parts ?? "null");
const cases = new Map();
const limits = { "more-cases": PAGE, "more-rows": PAGE };
let rows = [];

function readCases() {
  const places = (parts?.insides ?? []).flatMap(([part, count]) => Array.from({ length: count }, (_, at) => ({ part, at })));
  for (const element of document.getElementById("case-list").children) {
    const source = parts ? undefined : element.lastElementChild.textContent;
    cases.set(element.id, { element, ...element.dataset, source, ...places[cases.size] });
  }
  rows = Array.from(document.querySelectorAll("#grid tbody tr:not(.topic)"), (element) => {
    const own = Array.from(element.querySelectorAll("a"), (link) => cases.get(link.getAttribute("href").slice(1)));
    for (const item of own) item.differs = element.classList.contains("differs");
    return { element, cases: own };
  });
  for (const moreId of Object.keys(limits)) {
    document.querySelector(`#${moreId} button`).addEventListener("click", () => {
      limits[moreId] += PAGE;
      applyFilters();
    });
  }
  if (cases.size <= FEW_CASES && !parts) cases.forEach((item) => build(item.element));
  applyFilters();
  document.documentElement.classList.remove("loading");
}

let listLoaded;
async function loadList() {
  await (listLoaded ??= Promise.all(parts.results.map(loadPart)).then((markup) => {
    document.getElementById("all-cases").innerHTML = markup.flat().join("");
    readCases();
  }));
}
async function loadInside(item) {
  item.source ??= (await loadPart(item.part))[item.at];
}

// All markup that is inserted here was escaped when the page was rendered, like the rest.
async function build(details) {
  const item = cases.get(details.id), waiting = details.querySelector(":scope > noscript");
  if (waiting) {
    waiting.outerHTML = waiting.textContent;
  } else if (item?.part) {
    await loadInside(item);
    if (details.children.length === 1) details.insertAdjacentHTML("beforeend", item.source);
  }
  completeCommands(details);
}

const ENTITIES = { "&lt;": "<", "&gt;": ">", "&#34;": '"', "&#39;": "'", "&amp;": "&" };
const normal = (text) => text.toLowerCase().replaceAll("_", " ").replaceAll("`", "");
function searchable(item) {
  if (item.source === undefined) return "";
  if (item.text === undefined) {
    const inside = item.source
      .slice(0, item.source.indexOf('<div class="trace">'))
      .replace(/<\/?code>/g, "")
      .replace(/<thead>.*?<\/thead>|<[^>]*>/g, " ")
      .replace(/&#?\w+;/g, (entity) => ENTITIES[entity] ?? entity);
    item.text = normal(`${item.element.id} ${item.element.firstElementChild.textContent} ${inside}`);
  }
  return item.text;
}

function showPage(items, matches, moreId, noun) {
  let found = 0;
  for (const item of items) {
    const hide = !((matches(item) && ++found <= limits[moreId]) || item.linked);
    if (item.element.hidden !== hide) item.element.hidden = hide;
  }
  const more = document.getElementById(moreId);
  more.hidden = found <= limits[moreId];
  more.firstElementChild.textContent = `Showing ${number(limits[moreId])} of ${number(found)} ${noun}.`;
  return found;
}

function chosenFilters() {
  const chosen = new FormData(form);
  const words = normal(chosen.get("search")).split(/\s+/).filter(Boolean);
  const exact = ["verdict", "store", "release"].map((name) => [name, chosen.get(name)]).filter((pair) => pair[1]);
  const differences = chosen.has("differences");
  return { words, exact, differences, ...Object.fromEntries(exact), any: words.length + exact.length > 0 || differences };
}

function filterHazardsAndSweeps(chosen) {
  const isChosen = ([store, release]) => store === (chosen.store ?? store) && release === (chosen.release ?? release);
  const isPlaced = (element) => JSON.parse(element.dataset.places).some(isChosen);
  for (const map of document.querySelectorAll(".map")) map.hidden = !isPlaced(map);
  for (const hazard of document.querySelectorAll(".known")) {
    const own = Array.from(hazard.querySelectorAll("a[href^='#']"), (link) => cases.get(link.getAttribute("href").slice(1)));
    const text = normal(hazard.textContent);
    const isFound = chosen.words.every((word) => text.includes(word)) || own.some((item) => item?.matches);
    const differs = !chosen.differences || own.some((item) => item?.differs);
    hazard.hidden = !(isPlaced(hazard) && isFound && differs && (chosen.verdict ?? "hazard") === "hazard");
  }
  for (const group of document.querySelectorAll("#hazards, .rank")) group.hidden = !group.querySelector(".known:not([hidden])");
}

function applyFilters() {
  const chosen = chosenFilters();
  for (const item of cases.values()) {
    item.matches =
      chosen.exact.every(([name, value]) => item[name] === value) &&
      (item.differs || !chosen.differences) &&
      chosen.words.every((word) => searchable(item).includes(word));
  }
  const found = showPage(cases.values(), (item) => item.matches, "more-cases", "cases");
  showPage(rows, (row) => row.cases.some((item) => item.matches), "more-rows", "rows");
  for (const topic of document.querySelectorAll("#grid tbody")) {
    topic.hidden = !topic.querySelector("tr:not(.topic):not([hidden])");
  }
  const column = chosen[document.getElementById("grid").dataset.by];
  for (const cell of document.querySelectorAll("#grid tr:not([hidden]) > [data-column]")) {
    cell.hidden = cell.dataset.column !== (column ?? cell.dataset.column);
  }
  filterHazardsAndSweeps(chosen);
  form.classList.toggle("active", chosen.any);
  document.getElementById("no-match").hidden = found > 0 || !chosen.any;
  document.getElementById("match-count").textContent = `${number(found)} of ${number(cases.size)} cases`;
}

async function refilter() {
  if (parts) {
    await loadList();
    if (chosenFilters().words.length) await Promise.all(Array.from(cases.values(), loadInside));
  }
  for (const item of cases.values()) item.linked = false;
  limits["more-cases"] = limits["more-rows"] = PAGE;
  applyFilters();
}
async function filtersChanged() {
  saveInAddress(form);
  await refilter();
  document.getElementById("results").scrollIntoView();
}

const anchorInAddress = () => new URLSearchParams(`a=${location.hash.slice(1).replaceAll("+", "%2B")}`).get("a");

// A link reaches its case or hazard even if a filter hides it, or it is beyond the page.
async function showAddress() {
  fillFromAddress(form);
  const anchor = anchorInAddress() || (chosenFilters().any ? "results" : "");
  if (listLoaded || !parts || chosenFilters().any || /^(case-|run\d+-|grid$|cases$)/.test(anchor)) await refilter();
  const item = cases.get(anchor), target = anchor && document.getElementById(anchor);
  for (let element = target; element; element = element.parentElement) element.hidden = false;
  if (item) {
    item.linked = true;
    await build(target);
    target.open = true;
  }
  if (focusWhereLeft() || !target) return;
  target.scrollIntoView();
  const first = item ? target.firstElementChild : Object.assign(target, { tabIndex: -1 });
  first.focus({ preventScroll: true });
}

form.addEventListener("input", filtersChanged);
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => setTimeout(filtersChanged));
document.addEventListener("toggle", (event) => event.target.open && build(event.target), true);
document.addEventListener("click", (event) => {
  const details = event.target.closest("summary")?.parentElement;
  if (details) build(details);
  if (cases.has(details?.id) && (!details.open || anchorInAddress() === details.id)) {
    history.replaceState(null, "", Object.assign(new URL(location), { hash: details.open ? "" : encodeURIComponent(details.id) }));
  }
  const link = event.target.closest("a[href^='#'], a[href^='?']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", link.href);
  showAddress();
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.ctrlKey && !event.metaKey && event.target !== form.elements.search) {
    event.preventDefault();
    form.elements.search.focus();
  }
});
addEventListener("popstate", showAddress);

// Paper cannot be clicked, so it gets the causes and the cases that failed.
let openedForPrint = [];
addEventListener("beforeprint", () => {
  const failed = ".case:is([data-verdict=violated], [data-verdict=error]):not([hidden])";
  const closed = document.querySelectorAll(`:is(.known details, ${failed}):not([open])`);
  openedForPrint = Array.from(closed).slice(0, MOST_OPENED_FOR_PRINT);
  for (const details of openedForPrint) {
    build(details);
    details.open = true;
  }
});
addEventListener("afterprint", () => openedForPrint.forEach((details) => (details.open = false)));

if (parts) {
  // Only once the reader has moved: on a tall screen the list may be in sight from the start.
  const watcher = new IntersectionObserver((seen) => seen.some((each) => each.isIntersecting) && loadList());
  for (const move of ["scroll", "keydown", "pointerdown"]) {
    addEventListener(move, () => watcher.observe(document.getElementById("all-cases")), { once: true });
  }
} else {
  readCases();
}
showAddress();

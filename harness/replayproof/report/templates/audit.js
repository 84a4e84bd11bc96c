const PAGE = 200;
const form = document.getElementById("filters");
const groups = Array.from(document.querySelectorAll(".threads"), (list) => {
  const element = list.closest(".group");
  const words = `${element.querySelector("h3").textContent} ${element.querySelector(".quiet code")?.textContent ?? ""}`;
  return { list, element, words: words.toLowerCase(), limit: PAGE };
});
const wanted = () => form.elements.search.value.trim().toLowerCase();
// As in the run's own lists, so that an id is always one line.
const asLine = (id) => (/^"|[\p{C}\p{Zl}\p{Zp}]/u.test(id) ? JSON.stringify(id) : id);

async function idsOf(group) {
  const { ids, parts } = group.list.dataset;
  return (group.ids ??= JSON.parse(ids).concat(...(await Promise.all(JSON.parse(parts).map(loadPart)))));
}

async function list(group) {
  const ids = await idsOf(group), search = wanted();
  group.found = group.words.includes(search) ? ids : ids.filter((id) => id.toLowerCase().includes(search));
  const shown = group.found.slice(0, group.limit);
  const items = shown.map((id) => Object.assign(document.createElement("li"), { textContent: asLine(id) }));
  group.list.querySelector("ul").replaceChildren(...items);
  group.list.querySelector("output").textContent = `Showing ${number(shown.length)} of ${number(group.found.length)}.`;
  group.list.querySelector(".more").hidden = shown.length === group.found.length;
  group.list.querySelector(".export").hidden = false;
}

async function search(isLoading = false) {
  await Promise.all(groups.filter((group) => wanted() || group.list.open).map(list));
  const searches = wanted() !== "";
  for (const group of groups) {
    group.element.hidden = searches && !group.found.length;
    if (searches && !group.words.includes(wanted())) group.list.open = true;
  }
  const left = groups.filter((group) => !group.element.hidden).length;
  const none = "Nothing matches. A thread that is ok is not listed here.";
  document.getElementById("match-count").textContent = !searches ? "" : left ? `In ${left} of ${groups.length} lists.` : none;
  if (searches && !(isLoading && location.hash)) form.scrollIntoView();
}

for (const group of groups) {
  group.list.addEventListener("toggle", () => group.list.open && list(group));
  group.list.querySelector("summary").addEventListener("click", () => {
    history.replaceState(null, "", Object.assign(new URL(location), { hash: group.list.open ? "" : group.list.id }));
  });
  group.list.querySelector(".more").addEventListener("click", () => {
    group.limit += PAGE;
    list(group);
  });
  group.list.querySelector(".export").addEventListener("click", () => {
    const href = URL.createObjectURL(new Blob(group.found.map((id) => `${asLine(id)}\n`), { type: "text/plain" }));
    Object.assign(document.createElement("a"), { href, download: `${group.list.id}.txt` }).click();
  });
}
form.hidden = !groups.length;
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", () => {
  saveInAddress(form);
  search();
});
fillFromAddress(form);
search(true);

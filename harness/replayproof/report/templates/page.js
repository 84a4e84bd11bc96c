"use strict";
const number = (value) => value.toLocaleString("en");

// A page holds no path of the machine that wrote it, so a command learns here where its run lies now.
function completeCommands(root) {
  if (location.protocol !== "file:") return;
  for (const word of root.querySelectorAll("[data-path]")) {
    const path = decodeURIComponent(new URL(word.dataset.path, location.href).pathname).replace(/(.)\/$/, "$1");
    word.textContent = /^[\w@%+=:,./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
  }
}
completeCommands(document);

const loadedParts = new Map();
function loadPart(name) {
  if (!loadedParts.has(name)) {
    const script = Object.assign(document.createElement("script"), { src: name });
    loadedParts.set(name, new Promise((resolve, reject) => {
      script.onload = () => resolve(script.pieces);
      script.onerror = () => {
        const text = `${name} is missing. Keep its folder beside this page, or run: replayproof report`;
        const alert = Object.assign(document.createElement("p"), { className: "alert error lost", role: "alert", textContent: text });
        document.body.append(alert);
        reject(new Error(text));
      };
    }));
    document.head.append(script);
  }
  return loadedParts.get(name);
}

// The address holds a form's fields, so that a filtered page can be reloaded or passed on.
function saveInAddress(form) {
  const address = new URL(location);
  address.search = new URLSearchParams(Array.from(new FormData(form)).filter(([, value]) => value));
  history.replaceState(history.state, "", address);
}
function fillFromAddress(form) {
  const given = new URLSearchParams(location.search);
  for (const field of form.querySelectorAll("[name]")) {
    if (field.type === "checkbox") field.checked = given.has(field.name);
    else field.value = given.get(field.name) ?? "";
    if (field.selectedIndex < 0) field.selectedIndex = 0;
  }
}

// Browsers bring back the scroll position, but leave the focus behind.
const linksLike = (within, href) =>
  Array.from(document.getElementById(within)?.querySelectorAll("a[href]") ?? []).filter((link) => link.getAttribute("href") === href);
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link) return;
  const within = link.closest("[id]").id, href = link.getAttribute("href");
  history.replaceState({ within, href, at: linksLike(within, href).indexOf(link) }, "");
}, true);
function focusWhereLeft() {
  const left = history.state, link = left && linksLike(left.within, left.href)[left.at];
  link?.focus();
  return Boolean(link) && document.activeElement === link;
}
for (const moment of ["popstate", "pageshow"]) addEventListener(moment, () => setTimeout(focusWhereLeft));

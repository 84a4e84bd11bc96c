"use strict";
const number = (value) => value.toLocaleString("en");

async function copy(code, button) {
  // A page that is served over plain HTTP has no navigator.clipboard.
  const bySelecting = () => (getSelection().selectAllChildren(code), document.execCommand("copy"));
  const isCopied = await (navigator.clipboard?.writeText(code.textContent).then(() => true, bySelecting) ?? bySelecting());
  button.textContent = isCopied ? "Copied" : "Not copied";
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

// Browsers break a line after any hyphen, which would leave "--" at its end.
function keepFlagsWhole(code) {
  const whole = (piece, at) => (at % 2 ? Object.assign(document.createElement("span"), { className: "flag", textContent: piece }) : piece);
  for (const text of Array.from(code.childNodes).filter((node) => node instanceof Text)) {
    text.replaceWith(...text.data.split(/(--[a-z-]{1,24})/).map(whole));
  }
}

// A sentence that only names a command, as in "replayproof audit", gets no button.
function addCopyButtons(root) {
  for (const code of root.querySelectorAll(":is(code, .command):not([data-copies], a *, summary *)")) {
    if (!code.matches(".command, pre > code") && !/^replayproof \w+ /.test(code.textContent)) continue;
    const button = Object.assign(document.createElement("button"), { type: "button", className: "copy", textContent: "Copy", ariaLive: "polite" });
    button.addEventListener("click", () => copy(code, button));
    code.dataset.copies = "";
    keepFlagsWhole(code);
    if (code.closest("pre")) code.closest("pre").before(button);
    else code.after(button);
  }
}

// A page holds no path of the machine that wrote it, so a command learns here where its run lies now.
function completeCommands(root) {
  addCopyButtons(root);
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

// A link to something folded unfolds it.
function unfold(hash) {
  const target = document.getElementById(hash.slice(1));
  const folded = target?.matches("h3") ? target.parentElement.querySelector(":scope > details") : target;
  if (folded?.matches("details:not(.case)")) folded.open = true;
}
unfold(location.hash);

// Browsers bring back the scroll position, but leave the focus behind.
const linksLike = (within, href) =>
  Array.from(document.getElementById(within)?.querySelectorAll("a[href]") ?? []).filter((link) => link.getAttribute("href") === href);
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link) return;
  const within = link.closest("[id]").id, href = link.getAttribute("href");
  if (href.startsWith("#")) unfold(href);
  history.replaceState({ within, href, at: linksLike(within, href).indexOf(link) }, "");
}, true);
function focusWhereLeft() {
  const left = history.state, link = left && linksLike(left.within, left.href)[left.at];
  link?.focus();
  return Boolean(link) && document.activeElement === link;
}
for (const moment of ["popstate", "pageshow"]) addEventListener(moment, () => setTimeout(focusWhereLeft));

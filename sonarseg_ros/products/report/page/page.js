// What every part shares. Text reaches the page only through `element` and `textContent`, so it stays text.

const $ = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const content = JSON.parse($("content").textContent);
const { lines, charts } = content;
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const fixed = (value, digits) => (value == null ? "" : value.toFixed(digits));

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function tell(text) {
  $("message").textContent = text;
  $("message").hidden = !text;
}

function download(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Slow work is done a little at a time, after the frame that answers a key.
const chores = new Set();
let hasKeyWaiting = false;
addEventListener("keydown", () => (hasKeyWaiting = true), true);

function soon(chore) {
  if (!chores.size) setTimeout(doChores);
  chores.add(chore);
}

function doChores() {
  if (hasKeyWaiting) {
    hasKeyWaiting = false;
    return requestAnimationFrame(() => setTimeout(doChores));
  }
  const end = performance.now() + 10;
  for (const chore of chores) {
    if (performance.now() > end) return setTimeout(doChores);
    chores.delete(chore);
    chore();
  }
}

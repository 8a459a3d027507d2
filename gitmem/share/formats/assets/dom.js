// Helpers that build the page. Text only goes into text nodes, so a memory cannot become markup.
"use strict";

const byId = (id) => document.getElementById(id);

/** Return a new element. Children that are false, null or empty are left out. */
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

/** Return a button. Its `key` names it across redraws, so that it can get the focus back. */
function button({ key, className, label, isPressed, onClick }, ...children) {
  const node = element("button", className, ...children);
  if (key) node.dataset.key = key;
  if (label) node.title = node.ariaLabel = label;
  if (isPressed !== undefined) node.ariaPressed = isPressed;
  node.addEventListener("click", onClick);
  return node;
}

/** Run `redraw`, and give the focus back to the control that had it, or to its region. */
function keepingFocus(redraw) {
  const focused = document.activeElement;
  const region = focused.closest("[tabindex='-1']:not(button)");
  redraw();
  if (focused.isConnected || !region) return;
  const controls = [...region.querySelectorAll("[data-key]")];
  const same = controls.find((control) => control.dataset.key === focused.dataset.key);
  (same ?? region).focus({ preventScroll: true });
}

const formatNumber = (count) => count.toLocaleString("en");
const counted = (count, one, many) => `${formatNumber(count)} ${count === 1 ? one : many}`;
const countMemories = (count) => counted(count, "memory", "memories");
const fileName = (path) => path.split("/").at(-1);

/** Return a map from each key to the number of items that have it. */
function countBy(items, keysOf) {
  const counts = new Map();
  for (const item of items) {
    for (const key of keysOf(item)) counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return counts;
}

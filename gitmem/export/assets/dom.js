// Building the page. Text only ever goes into text nodes, so a memory cannot become markup.
"use strict";

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function button(className, onClick, ...children) {
  const node = element("button", className, ...children);
  node.addEventListener("click", onClick);
  return node;
}

function pressed(node, isPressed) {
  node.setAttribute("aria-pressed", isPressed);
  return node;
}

function labelled(node, label) {
  node.title = label;
  node.setAttribute("aria-label", label);
  return node;
}

/** `pattern` has one group, around all of it. */
function highlighted(text, pattern) {
  const parts = pattern ? text.split(pattern) : [text];
  return parts.map((part, place) => (place % 2 ? element("mark", "", part) : part));
}

const figure = (count) => count.toLocaleString("en");
const counted = (count) => `${figure(count)} ${count === 1 ? "memory" : "memories"}`;

function tally(items, keysOf) {
  const counts = new Map();
  for (const item of items) {
    for (const key of keysOf(item)) counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return counts;
}

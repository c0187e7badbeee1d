// Figures about one thing: beside the pointer, and in the status line, which screen readers speak.

import { byId, make } from "./dom.js";

/** @typedef {[label: string, amount: string, share: string]} Figure either number may be "" */

const POINTER_CLEARANCE = 14;

/**
 * @param {string} name
 * @param {Figure[]} figures
 */
export function showStatus(name, figures) {
  const texts = figures.map(([label, amount, part]) =>
    (amount && part ? `${label} ${amount} (${part})` : `${label} ${amount}${part}`));
  byId("status").replaceChildren(make("b", "name", name), " ", make("span", "", texts.join(" · ")));
}

/**
 * @param {string} name
 * @param {(Node | string)[]} note
 * @param {Figure[]} figures
 * @param {MouseEvent} pointer
 */
export function showTooltip(name, note, figures, { clientX, clientY }) {
  const tooltip = byId("tooltip");
  tooltip.replaceChildren(make("b", "name", name), make("p", "", ...note),
    make("div", "figures", ...figures.flat().map((text) => make("span", "", text))));
  tooltip.hidden = false;
  const x = beside(clientX, tooltip.offsetWidth, innerWidth);
  const y = beside(clientY, tooltip.offsetHeight, innerHeight);
  tooltip.style.transform = `translate(${x}px, ${y}px)`;
}

export function hideTooltip() {
  byId("tooltip").hidden = true;
}

/**
 * After the pointer if there is room, and otherwise before it.
 * @param {number} pointer
 * @param {number} size
 * @param {number} limit
 */
function beside(pointer, size, limit) {
  const after = pointer + POINTER_CLEARANCE;
  return after + size < limit ? after : Math.max(0, pointer - POINTER_CLEARANCE - size);
}

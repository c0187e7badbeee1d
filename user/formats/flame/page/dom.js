// Reaching and making elements. Names are untrusted, so text only ever goes in as text.

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page is cut short: it has no "${id}"`);
  return found;
}

/**
 * @param {keyof HTMLElementTagNameMap} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** @param {string} colour */
export function swatch(colour) {
  const element = make("span", "swatch");
  element.style.background = colour;
  return element;
}

// What the reader has chosen, kept in the page's address and so in the browser's history.
// Frames go by name, so that a link also works for a later profile of the same program.

/**
 * @typedef {object} State "" and [] are the defaults
 * @property {string} view
 * @property {string} event
 * @property {string} range
 * @property {string} baseline the range to compare with
 * @property {string} compare "shares" or "amounts"
 * @property {string} focus
 * @property {string} search
 * @property {string[]} zoom the frames that lead to the zoomed one, top down
 * @property {string[]} callers the same, bottom up
 */

/** @returns {State} */
export function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const one = (/** @type {string} */ name) => fields.get(name) ?? "";
  return {
    view: one("view"), event: one("event"), range: one("range"), baseline: one("baseline"),
    compare: one("compare"), focus: one("focus"), search: one("search"),
    zoom: fields.getAll("zoom"), callers: fields.getAll("callers"),
  };
}

/**
 * @param {State} state
 * @param {boolean} isNewStep otherwise Back passes over the state before
 */
export function writeAddress(state, isNewStep) {
  const fields = new URLSearchParams();
  for (const [name, values] of Object.entries(state)) {
    for (const value of [values].flat()) if (value) fields.append(name, value);
  }
  const address = new URL(location.href);
  address.hash = fields.toString();
  if (address.href === location.href) return;
  if (isNewStep) history.pushState(null, "", address);
  else history.replaceState(null, "", address);
}

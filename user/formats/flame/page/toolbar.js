// Makes the buttons and boxes say what the reader has chosen.

import { NO_FRAME } from "./call_tree.js";
import { byId } from "./dom.js";
import { percent, share } from "./numbers.js";

/** @import { Viewer } from "./viewer.js" */

export function searchBox() {
  return /** @type {HTMLInputElement} */ (byId("search"));
}

export function eventMenu() {
  return /** @type {HTMLSelectElement} */ (byId("event"));
}

/** @param {Viewer} viewer */
export function showToolbar(viewer) {
  const { recording, state, tour } = viewer;
  const [profile, tree] = [viewer.profile(), viewer.tree()];
  const pressed = [`view-${viewer.view}`, profile.isAbsolute ? "by-amounts" : "by-shares"];
  for (const tab of document.querySelectorAll(".tabs button")) {
    tab.setAttribute("aria-pressed", String(pressed.includes(tab.id)));
  }
  eventMenu().selectedIndex = recording.about.measures.indexOf(profile.measure);
  byId("compare-by").hidden = !profile.isComparison;
  byId("unzoom").hidden = !viewer.zoomed().parent;
  byId("unfocus").hidden = tree.focus === NO_FRAME;
  byId("unfocus").textContent = `${focusLabel(viewer.view)} ${tree.nameOf(tree.root)}`;

  if (searchBox().value !== state.search) searchBox().value = state.search;
  byId("matched").textContent = describeMatches(viewer);
  searchBox().setCustomValidity(viewer.searchError);
  byId("steps").hidden = !viewer.isGraph || !viewer.search()?.frameMatches.includes(1);
  byId("step").textContent = tour ? tour.describe() : "";
}

/** @param {string} view */
function focusLabel(view) {
  return { "top-down": "Callees of", "bottom-up": "Callers of" }[view] ?? "Stacks with";
}

/** @param {Viewer} viewer */
function describeMatches(viewer) {
  const [profile, search, zoomed] = [viewer.profile(), viewer.search(), viewer.zoomed()];
  // Browsers put the reason last, after the pattern.
  const reason = viewer.searchError.split(": ").pop()?.toLowerCase();
  if (!search) return reason ? `Not a regular expression: ${reason}` : "";
  const all = search.weigh(profile, profile.stacks);
  if (!profile.size(all)) return search.frameMatches.includes(1) ? "No match here" : "No match";
  const matched = percent(profile.after(all));
  if (profile.isComparison) return `Matched ${percent(profile.before(all))} → ${matched}`;
  if (zoomed.count === profile.stacks.length) return `Matched ${matched}`;
  const inView = share(search.weigh(profile, viewer.tree().stacksOf(zoomed)).value, zoomed.value);
  return `Matched ${matched} (${percent(inView)} of this view)`;
}

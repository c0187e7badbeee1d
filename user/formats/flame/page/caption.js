// The parts of the page that never change: the header and the legend.

import { byId, make, swatch } from "./dom.js";
import { percent } from "./numbers.js";

/** @import { Profile } from "./profile.js" */

/** @param {Profile} profile */
export function showCaption(profile) {
  const { title, facts, accounts, hasGaps, isComparison } = profile.about;
  document.title = byId("title").textContent = byId("title").title = title;
  byId("facts").textContent = facts;
  showAccounts(accounts, hasGaps);
  byId("legend").append(...(isComparison ? changeLegend(profile) : classLegend(profile)));
}

/**
 * @param {string} text
 * @param {boolean} isWarning
 */
export function showAccounts(text, isWarning) {
  byId("accounts").textContent = text;
  byId("accounts").classList.toggle("warning", isWarning);
}

/** @param {Profile} profile */
function changeLegend(profile) {
  const steps = profile.about.changes.filter(({ label }) => label);
  return [
    make("li", "", "Width is the mean of both shares"),
    ...steps.map(({ label, colour }) => make("li", "", swatch(colour), label)),
  ];
}

/**
 * The classes that the profile has, each with the share of the stacks that end in it.
 * @param {Profile} profile
 */
function classLegend(profile) {
  const { about, frames, starts, stackFrames } = profile;
  const selves = about.classes.map(() => ({ value: 0, baseline: 0 }));
  const present = new Set(frames.map(({ classIndex }) => classIndex));
  for (let stack = 0; stack < profile.stackCount; stack++) {
    if (starts[stack + 1] === starts[stack]) continue;
    profile.addWeight(selves[frames[stackFrames[starts[stack + 1] - 1]].classIndex], stack);
  }
  return about.classes.flatMap(({ label, colour }, index) => {
    const item = make("li", "", swatch(colour), label);
    if (selves[index].value) {
      item.append(" ", make("b", "", percent(profile.after(selves[index]))));
      item.title = "The share of the stacks that end in such a frame";
    }
    return present.has(index) ? [item] : [];
  });
}

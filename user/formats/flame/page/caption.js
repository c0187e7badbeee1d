// What stands around the views: the header and the legend.

import { cores, duration } from "./amounts.js";
import { byId, make, swatch } from "./dom.js";
import { percent, share } from "./numbers.js";

/** @import { Profile } from "./profile.js" */
/** @import { Description } from "./recording.js" */

/** Runs of one --duration differ by less. */
const SAME_DURATION = 0.02;

/** @param {Description} about */
export function showHeading({ title, accounts }) {
  document.title = byId("title").textContent = byId("title").title = title;
  showAccounts(accounts);
}

/** @param {Description["accounts"]} accounts */
export function showAccounts(accounts) {
  byId("accounts").replaceChildren(...accounts.filter(({ text }) => text)
    .map(({ side, text, hasGaps }) => make("li", hasGaps ? "warning" : "", side + text)));
}

/** @param {Profile} profile */
export function showCaption(profile) {
  const { total, isComparison, recording } = profile;
  const before =
    totalOf(profile, total.baseline, profile.baselineCpuNs, profile.baselineDurationNs);
  const after = totalOf(profile, total.value, profile.measure.cpuNs, profile.durationNs);
  const facts = isComparison ? `${before} → ${after}; ${totalChange(profile)}` : after;
  byId("facts").textContent = [facts, recording.about.origin].filter(Boolean).join(" · ");
  byId("legend").replaceChildren(...(isComparison ? changeLegend(profile) : classLegend(profile)));
}

/**
 * The twin of measure_total() in measures.c.
 * @param {Profile} profile
 * @param {number} value
 * @param {number} cpuNs
 * @param {number} durationNs
 */
function totalOf(profile, value, cpuNs, durationNs) {
  if (!value || !cpuNs) return profile.amount(value);
  const cpu = [`${duration(value * cpuNs)} of CPU time`, cores(value * cpuNs, durationNs)]
    .filter(Boolean).join(", ");
  return profile.measure.unit.scale === "time" ? cpu : `${profile.amount(value)} (${cpu})`;
}

/**
 * The twin of measure_change() in measures.c.
 * @param {Profile} profile
 */
function totalChange({ total, timeScale, measure, baselineCpuNs }) {
  if (!total.baseline) return `the total ${total.value ? "grew from" : "stayed at"} 0`;
  const inWords = (/** @type {number} */ ratio) => {
    const size = Math.abs(100 * (ratio - 1)).toFixed(1);
    return Number(size) ? `${ratio > 1 ? "grew" : "shrank"} by ${size}%` : "stayed the same";
  };
  const rates = share(measure.cpuNs, baselineCpuNs) || 1;
  const growth = (rates * total.value) / total.baseline;
  const perSecond = total.value && Math.abs(timeScale - 1) > SAME_DURATION
    ? `, and per second it ${inWords(growth / timeScale)}` : "";
  return `the total ${rates === 1 ? "" : "CPU time "}${inWords(growth)}${perSecond}`;
}

/** @param {Profile} profile */
function changeLegend(profile) {
  const steps = profile.recording.about.changes.filter(({ label }) => label);
  const isScaled = profile.durationNs && profile.baselineDurationNs;
  const amounts = isScaled ? "amounts, scaled to one duration" : "amounts";
  return [
    make("li", "", `Width is the mean of both ${profile.isAbsolute ? amounts : "shares"}`),
    ...steps.map(({ label, colour }) => make("li", "", swatch(colour), label)),
  ];
}

/**
 * The classes that the recording has, each with the self share of its frames.
 * @param {Profile} profile
 */
function classLegend(profile) {
  const { about, frames, stackFrames, ownPlaces } = profile.recording;
  const selves = about.classes.map(() => ({ value: 0, baseline: 0 }));
  const present = new Set(frames.map(({ classIndex }) => classIndex));
  for (const stack of profile.stacks) {
    profile.addWeight(selves[frames[stackFrames[ownPlaces[stack]]].classIndex], stack);
  }
  return about.classes.flatMap(({ label, colour }, index) => {
    const item = make("li", "", swatch(colour), label);
    if (selves[index].value) {
      item.append(" ", make("b", "", percent(profile.after(selves[index]))));
      item.title = "The self share of such frames";
    }
    return present.has(index) ? [item] : [];
  });
}

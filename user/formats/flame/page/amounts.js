// Amounts in the units that people read: the twin of profile/amounts.c.

import { counted, grouped } from "./numbers.js";

/**
 * @typedef {object} Unit
 * @property {"plain" | "time" | "bytes"} scale
 * @property {number} ns in one unit of time
 * @property {string} one what a plain unit is called
 * @property {string} many
 */

/**
 * Three digits, in the unit that suits them.
 * @param {number} number
 * @param {number} step
 * @param {string[]} units
 */
function scaled(number, step, units) {
  let value = number;
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= step;
  const decimals = unit ? Number(value < 99.95) + Number(value < 9.995) : 0;
  return `${decimals ? value.toFixed(decimals) : grouped(Math.round(value))} ${units[unit]}`;
}

/** @param {number} nanoseconds */
export function duration(nanoseconds) {
  return nanoseconds ? scaled(nanoseconds, 1000, ["ns", "µs", "ms", "s"]) : "0 s";
}

/**
 * "55.8 s", "202 MiB" or "1 sample".
 * @param {number} value
 * @param {Unit} unit
 */
export function amount(value, { scale, ns, one, many }) {
  if (scale === "time") return duration(value * ns);
  if (scale === "bytes") return scaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
  return counted(Math.round(value), one, many);
}

/**
 * For a column of a table, where a plain unit goes without saying.
 * @param {number} value
 * @param {Unit} unit
 */
export function briefAmount(value, unit) {
  return unit.scale === "plain" ? grouped(Math.round(value)) : amount(value, unit);
}

/**
 * How many CPUs were kept busy, or "" if the duration is not known.
 * @param {number} cpuNs
 * @param {number} durationNs
 */
export function cores(cpuNs, durationNs) {
  if (!durationNs) return "";
  const text = (cpuNs / durationNs).toFixed(2);
  return `${cpuNs && !Number(text) ? "<0.01" : text} cores`;
}

/**
 * A length of time that is known to be round: "20 ms", "5 s", "2 min".
 * @param {number} ms
 */
export function roundTime(ms) {
  /** @type {[string, number][]} */
  const units = [["h", 3_600_000], ["min", 60_000], ["s", 1000]];
  const [name, size] = units.find(([, each]) => ms % each === 0) ?? units[2];
  return ms < 1000 ? `${ms} ms` : `${ms / size} ${name}`;
}

// The columns of the tables: what each sorts by, and how its cells look.

import { briefAmount, cores, duration } from "./amounts.js";
import { make, swatch } from "./dom.js";
import { grouped, percent, points, share, signed } from "./numbers.js";

/** @import { Profile, Weight } from "./profile.js" */
/** @import { Row } from "./table_rows.js" */
/**
 * @typedef {object} Column
 * @property {string} title
 * @property {"name" | "owner" | "number" | "share" | "change"} kind
 * @property {(row: Row) => string | number} of
 * @property {(row: Row) => (Node | string)[]} show
 */

/**
 * @param {string} title
 * @param {(row: Row) => number} of
 * @param {(value: number) => string} format
 * @returns {Column}
 */
function numberColumn(title, of, format) {
  return { title, kind: "number", of, show: (row) => [format(of(row))] };
}

/**
 * @param {string} title
 * @param {(row: Row) => number} of
 * @returns {Column}
 */
function shareColumn(title, of) {
  const show = (/** @type {Row} */ row) => {
    const bar = make("span", "bar");
    bar.style.setProperty("--share", `${100 * of(row)}%`);
    return [percent(of(row)), bar];
  };
  return { title, kind: "share", of, show };
}

/**
 * @param {string} title
 * @param {(row: Row) => number} of
 * @param {(value: number) => string} format
 * @returns {Column}
 */
function changeColumn(title, of, format) {
  const show = (/** @type {Row} */ row) => {
    const text = format(of(row));
    return [make("span", { "+": "grew", "−": "shrank" }[text[0]] ?? "", text)];
  };
  return { title, kind: "change", of, show };
}

/**
 * @param {Profile} profile
 * @param {Weight} whole what the shares are of
 * @param {"self" | "total"} part
 */
function weightColumns(profile, whole, part) {
  const title = part === "self" ? "Self" : "Total";
  const [first, second] = profile.sides.map((side) => `${title} ${side.toLowerCase()}`);
  const brief = (/** @type {number} */ number) => briefAmount(number, profile.measure.unit);
  const value = (/** @type {Row} */ row) => row[part].value;
  const expected = (/** @type {Row} */ row) => profile.expected(row[part]);
  const before = (/** @type {Row} */ row) => share(row[part].baseline, whole.baseline);
  const after = (/** @type {Row} */ row) => share(row[part].value, whole.value);
  if (!profile.isComparison) {
    return [shareColumn(`${title}\u00a0%`, after), numberColumn(title, value, brief)];
  }
  return profile.isAbsolute ? [
    changeColumn(`${title} change`, (row) => value(row) - expected(row), (by) => signed(by, brief)),
    numberColumn(first, expected, brief),
    numberColumn(second, value, brief),
  ] : [
    changeColumn(`${title} change`, (row) => after(row) - before(row), points),
    shareColumn(first, before),
    shareColumn(second, after),
  ];
}

/**
 * @param {Profile} profile
 * @param {"self" | "total"} part
 */
function cpuColumns({ measure: { cpuNs, unit }, durationNs, isComparison }, part) {
  const of = (/** @type {Row} */ row) => row[part].value * cpuNs;
  if (!cpuNs || isComparison) return [];
  return [
    ...(unit.scale === "time" ? [] : [numberColumn("CPU time", of, duration)]),
    ...(durationNs ? [numberColumn("Cores", of, (ns) => cores(ns, durationNs).split(" ")[0])] : []),
  ];
}

/** @param {Profile} profile */
export function isTimed({ measure: { durations } }) {
  return Object.keys(durations).length > 0;
}

/**
 * The page has durations only for all of a measure's hits together.
 * @param {Profile} profile
 * @param {Weight} shown
 */
export function isWhole({ range, isComparison, total }, shown) {
  return !range && !isComparison && shown.value === total.value;
}

/** @param {Profile} profile */
function durationColumns({ measure: { durations } }) {
  return ["Hits", "Mean", "p50", "p99", "Max"].map((title, place) =>
    numberColumn(title, ({ index }) => durations[index]?.[place] ?? 0,
      place ? (ns) => (ns ? duration(ns) : "") : grouped));
}

/**
 * @param {Profile} profile
 * @param {string} title
 * @returns {Column}
 */
function nameColumn(profile, title) {
  const show = (/** @type {Row} */ { frame, total }) => {
    const colour = profile.isComparison ? profile.changeColour(total) : frame.colour;
    return [make("button", "", swatch(colour), frame.name)];
  };
  return { title, kind: "name", of: ({ frame }) => frame.name, show };
}

/**
 * @param {Profile} profile
 * @param {Weight} whole
 * @param {Row[]} rows
 */
export function functionColumns(profile, whole, rows) {
  /** @type {Column} */
  const owner = {
    title: "Owner", kind: "owner", of: ({ frame }) => frame.owner,
    show: ({ frame }) => [frame.owner],
  };
  return [
    ...weightColumns(profile, whole, "self"),
    ...cpuColumns(profile, "self"),
    ...weightColumns(profile, whole, "total"),
    ...(isTimed(profile) && isWhole(profile, whole) ? durationColumns(profile) : []),
    ...(rows.some(({ frame }) => frame.owner) ? [owner] : []),
    nameColumn(profile, "Function"),
  ];
}

/**
 * @param {Profile} profile
 * @param {Weight} whole
 */
export function threadColumns(profile, whole) {
  return [
    ...weightColumns(profile, whole, "total"),
    ...cpuColumns(profile, "total"),
    nameColumn(profile, "Thread"),
  ];
}

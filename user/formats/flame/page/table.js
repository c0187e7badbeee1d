// The sortable table of functions.

import { byId, make, swatch } from "./dom.js";
import { duration, grouped, percent, points } from "./numbers.js";

/** @import { Frame, Profile, Weight } from "./profile.js" */
/** @import { Search } from "./search.js" */
/**
 * @typedef {{index: number, frame: Frame, colour: string, self: Weight, total: Weight}} FunctionRow
 *
 * @typedef {object} Column
 * @property {string} title
 * @property {"name" | "owner" | "number" | "share" | "change" | "duration"} kind
 * @property {(row: FunctionRow) => string | number} of
 */

const ROWS_AT_A_TIME = 200;

/**
 * A function that calls itself counts once in each stack's total.
 * @param {Profile} profile
 * @returns {FunctionRow[]}
 */
function functionRows(profile) {
  const { starts, stackFrames } = profile;
  const lastCountedIn = new Int32Array(profile.frames.length).fill(-1);
  const rows = profile.frames.map((frame, index) => ({
    index, frame, colour: frame.colour,
    self: { value: 0, baseline: 0 }, total: { value: 0, baseline: 0 },
  }));
  for (let stack = 0; stack < profile.stackCount; stack++) {
    for (let i = starts[stack], last = starts[stack + 1] - 1; i <= last; i++) {
      const frame = stackFrames[i];
      if (lastCountedIn[frame] !== stack) profile.addWeight(rows[frame].total, stack);
      if (i === last) profile.addWeight(rows[frame].self, stack);
      lastCountedIn[frame] = stack;
    }
  }
  if (profile.about.isComparison) {
    for (const row of rows) row.colour = profile.changeColour(row.total);
  }
  // A thread is no function, but samples that have no frames must be listed somewhere.
  return rows.filter(({ frame, self, total }) =>
    profile.size(frame.classIndex === profile.about.labelClass ? self : total) > 0);
}

/**
 * @param {Profile} profile
 * @param {"self" | "total"} part
 * @param {string} title
 * @returns {Column[]}
 */
function weightColumns(profile, part, title) {
  const before = (/** @type {FunctionRow} */ row) => profile.before(row[part]);
  const after = (/** @type {FunctionRow} */ row) => profile.after(row[part]);
  return profile.about.isComparison ? [
    { title: `${title} change`, kind: "change", of: (row) => after(row) - before(row) },
    { title: `${title} before`, kind: "share", of: before },
    { title: `${title} after`, kind: "share", of: after },
  ] : [
    { title: `${title} %`, kind: "share", of: after },
    { title, kind: "number", of: (row) => row[part].value },
  ];
}

/**
 * @param {Profile} profile
 * @returns {Column[]}
 */
function durationColumns({ about: { durations } }) {
  return (durations.length ? ["Hits", "Mean", "p50", "p99", "Max"] : []).map((title, place) => ({
    title, kind: place ? "duration" : "number", of: ({ index }) => durations[index][place],
  }));
}

/**
 * @param {Column} column
 * @param {FunctionRow} row
 */
function cellOf({ kind, of }, row) {
  const value = of(row);
  if (typeof value === "string") {
    return kind === "name"
      ? make("td", kind, make("button", "", swatch(row.colour), value))
      : make("td", kind, value);
  }
  if (kind === "number") return make("td", kind, grouped(value));
  if (kind === "duration") return make("td", kind, value ? duration(value) : "");
  if (kind === "change") {
    const text = points(value);
    return make("td", `${kind} ${Number(text) === 0 ? "" : value > 0 ? "grew" : "shrank"}`, text);
  }
  const cell = make("td", kind, percent(value), make("span", "bar"));
  cell.style.setProperty("--share", `${100 * value}%`);
  return cell;
}

/**
 * Names from A, and numbers from the largest.
 * @param {string | number} a
 * @param {string | number} b
 */
function naturalOrder(a, b) {
  return typeof a === "string" ? Number(a > b) - Number(a < b) : Number(b) - a;
}

export class FunctionTable {
  /**
   * @param {Profile} profile
   * @param {(frame: number) => void} onChoose
   */
  constructor(profile, onChoose) {
    this.rows = functionRows(profile);
    this.onChoose = onChoose;
    /** @type {Column[]} */
    this.columns = [
      ...weightColumns(profile, "self", "Self"),
      ...weightColumns(profile, "total", "Total"),
      ...durationColumns(profile),
      { title: "Owner", kind: "owner", of: ({ frame }) => frame.owner },
      { title: "Function", kind: "name", of: ({ frame }) => frame.name },
    ];
    if (!this.rows.some(({ frame }) => frame.owner)) {
      this.columns = this.columns.filter(({ kind }) => kind !== "owner");
    }
    /** @type {Search | null} */
    this.search = null;
    /** @type {FunctionRow[]} Those that match the search, in order. */
    this.listed = [];
    this.sortedBy = this.columns[0];
    this.direction = 1;
    this.headings = this.columns.map((column) => this.headingOf(column));
    byId("columns").replaceChildren(...this.headings);
    byId("more").addEventListener("click", () => this.addRows());
  }

  /** @param {Column} column */
  headingOf(column) {
    const button = make("button", "", column.title);
    button.addEventListener("click", () => {
      this.direction = column === this.sortedBy ? -this.direction : 1;
      this.sortedBy = column;
      this.show(this.search);
    });
    return make("th", column.kind, button);
  }

  /** @param {Search | null} search */
  show(search) {
    const { sortedBy, direction } = this;
    const isText = sortedBy.kind === "name" || sortedBy.kind === "owner";
    this.search = search;
    this.listed = this.rows.filter(({ index }) => !search || search.frameMatches[index]);
    this.listed.sort((a, b) => direction * naturalOrder(sortedBy.of(a), sortedBy.of(b))
      || b.total.value - a.total.value);
    for (const heading of this.headings) heading.removeAttribute("aria-sort");
    this.headings[this.columns.indexOf(sortedBy)].setAttribute("aria-sort",
      isText === direction > 0 ? "ascending" : "descending");
    byId("status").replaceChildren(make("span", "",
      `Functions: ${grouped(this.listed.length)}. Choose one to see its callers and callees.`));
    byId("rows").replaceChildren();
    this.addRows();
  }

  addRows() {
    const body = byId("rows");
    const shown = body.childElementCount;
    for (const row of this.listed.slice(shown, shown + ROWS_AT_A_TIME)) {
      const line = make("tr", "", ...this.columns.map((column) => cellOf(column, row)));
      line.title = row.frame.name;
      line.addEventListener("click", () => this.onChoose(row.index));
      body.append(line);
    }
    const left = this.listed.length - body.childElementCount;
    byId("more").hidden = !left;
    byId("more").textContent = `Show more (${grouped(left)} left)`;
  }
}

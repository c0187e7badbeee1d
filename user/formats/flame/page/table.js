// The sortable table of functions or of threads.

import { NO_FRAME } from "./call_tree.js";
import { byId, make } from "./dom.js";
import { counted, grouped } from "./numbers.js";
import { functionColumns, isTimed, isWhole, threadColumns } from "./table_columns.js";
import { functionRows, threadRows } from "./table_rows.js";

/** @import { CallTree } from "./call_tree.js" */
/** @import { Search } from "./search.js" */
/** @import { Column } from "./table_columns.js" */
/** @import { Row } from "./table_rows.js" */

const ROWS_AT_A_TIME = 200;

/**
 * Names from A, and numbers from the largest.
 * @param {string | number} a
 * @param {string | number} b
 */
function naturalOrder(a, b) {
  return typeof a === "string" ? Number(a > b) - Number(a < b) : Number(b) - a;
}

export class Table {
  /** @param {(frame: number) => void} onChoose */
  constructor(onChoose) {
    this.onChoose = onChoose;
    this.body = byId("rows");
    /** @type {CallTree | null} */
    this.tree = null;
    this.isByThread = false;
    /** @type {Row[]} */
    this.rows = [];
    /** @type {Column[]} */
    this.columns = [];
    /** @type {Row[]} Those that match the search, in order. */
    this.listed = [];
    /** The column goes by its title, since columns come and go. */
    this.order = { title: "", direction: 1 };
    byId("more").addEventListener("click", () => this.addRows());
  }

  /**
   * Lists the stacks of a tree, so that the table follows the focus.
   * @param {CallTree} tree
   * @param {boolean} isByThread
   * @param {Search | null} search
   */
  show(tree, isByThread, search) {
    if (tree !== this.tree || isByThread !== this.isByThread) this.fill(tree, isByThread);
    this.listed = search ? this.matching(tree, search) : [...this.rows];
    this.sort();
    const count = counted(this.listed.length, isByThread ? "thread name" : "function");
    const scope = tree.focus === NO_FRAME ? ""
      : ` in the stacks that have ${tree.nameOf(tree.root)}, with shares of those`;
    const { profile, root } = tree;
    const lacksDurations = !isByThread && isTimed(profile) && !isWhole(profile, root);
    byId("status").replaceChildren(make("span", "",
      `${count}${scope}. Choose one to see its ${isByThread ? "stacks" : "callers"}.`
      + (lacksDurations ? " Durations are kept only for the whole profile." : "")));
  }

  /**
   * @param {CallTree} tree
   * @param {boolean} isByThread
   */
  fill(tree, isByThread) {
    const { profile, root } = tree;
    this.tree = tree;
    this.isByThread = isByThread;
    this.rows = (isByThread ? threadRows : functionRows)(profile, tree.stacksOf(root));
    this.columns = isByThread ? threadColumns(profile, root)
      : functionColumns(profile, root, this.rows);
    byId("columns").replaceChildren(...this.columns.map((column) => this.headingOf(column)));
  }

  /**
   * The functions that match, or the threads that have a match in some stack.
   * @param {CallTree} tree
   * @param {Search} search
   */
  matching(tree, search) {
    if (!this.isByThread) return this.rows.filter(({ index }) => search.frameMatches[index]);
    const stacks = tree.stacksOf(tree.root).filter((stack) => search.matches(stack));
    const threads = new Set(threadRows(tree.profile, stacks).map(({ index }) => index));
    return this.rows.filter(({ index }) => threads.has(index));
  }

  /** @param {Column} column */
  headingOf(column) {
    const button = make("button", "", column.title);
    button.addEventListener("click", () => {
      const current = this.sorting();
      const direction = column === current.column ? -current.direction : 1;
      this.order = { title: column.title, direction };
      this.sort();
    });
    return make("th", column.kind, button);
  }

  sorting() {
    const column = this.columns.find(({ title }) => title === this.order.title);
    return { column: column ?? this.columns[0], direction: column ? this.order.direction : 1 };
  }

  sort() {
    const { column, direction } = this.sorting();
    const isText = column.kind === "name" || column.kind === "owner";
    const headings = byId("columns").children;
    this.listed.sort((a, b) => direction * naturalOrder(column.of(a), column.of(b))
      || b.total.value - a.total.value);
    for (const heading of headings) heading.removeAttribute("aria-sort");
    headings[this.columns.indexOf(column)].setAttribute("aria-sort",
      isText === direction > 0 ? "ascending" : "descending");
    this.body.replaceChildren();
    byId("functions").scrollTop = 0;
    this.addRows();
  }

  addRows() {
    const { body } = this;
    const shown = body.childElementCount;
    for (const row of this.listed.slice(shown, shown + ROWS_AT_A_TIME)) {
      const line = make("tr", "",
        ...this.columns.map(({ kind, show }) => make("td", kind, ...show(row))));
      line.title = [row.frame.name, row.frame.owner].filter(Boolean).join(" · ");
      line.addEventListener("click", () => this.onChoose(row.index));
      body.append(line);
    }
    const left = this.listed.length - body.childElementCount;
    byId("more").hidden = !left;
    byId("more").textContent = `Show more (${grouped(left)} left)`;
  }

  /**
   * Moves the keyboard down by so many rows, or up, as far as there are any.
   * @param {number} rows
   */
  move(rows) {
    const { body, listed } = this;
    const current = [...body.children].findIndex((line) => line.contains(document.activeElement));
    const last = rows === Infinity ? body.childElementCount - 1 : listed.length - 1;
    const wanted = Math.max(0, Math.min(current + rows, last));
    if (wanted >= body.childElementCount) this.addRows();
    const line = body.children[wanted];
    line?.querySelector("button")?.focus({ preventScroll: true });
    line?.scrollIntoView({ block: "nearest" });
  }
}

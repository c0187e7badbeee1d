// The heat map of time, where the pointer or the keys pick a range, and a baseline to compare with.

import { amount, cores, duration, roundTime } from "./amounts.js";
import { byId } from "./dom.js";
import { Heat } from "./heat.js";
import { clamped, HEAT_MARGIN, HeatGrid } from "./heat_grid.js";
import { HeatPainter } from "./heat_painter.js";
import { Memo } from "./memo.js";
import { percent, share } from "./numbers.js";
import { sumOver } from "./timeline.js";
import { hideTooltip, showStatus, showTooltip } from "./tooltip.js";

/** @import { Actions } from "./controls.js" */
/** @import { Profile } from "./profile.js" */
/** @import { Search } from "./search.js" */
/** @import { CellRange, Timeline, TimelineDescription } from "./timeline.js" */
/** @import { Figure } from "./tooltip.js" */

/** @param {TimelineDescription} about */
function whyCoarse({ cellMs, finestMs, coarseCells, hasWholeWindows }) {
  const losses = [
    cellMs > finestMs && `cells of ${roundTime(finestMs)} are joined into ${roundTime(cellMs)}`,
    coarseCells > 1 && `rarer stacks are timed to ${roundTime(coarseCells * cellMs)}`,
  ].filter(Boolean).join(" and ");
  if (losses) return `To keep the page small, ${losses}; report --from --to shows more`;
  return hasWholeWindows ? "Cells are whole windows; --timeline records finer ones" : "";
}

export class HeatMap {
  /**
   * @param {Timeline} timeline
   * @param {Profile} profile
   * @param {(range: CellRange, isBaseline: boolean) => void} onPick
   */
  constructor(timeline, profile, onPick) {
    byId("time").hidden = false;
    byId("heat-note").textContent = whyCoarse(timeline.about);
    this.timeline = timeline;
    this.profile = profile;
    /** @type {Search | null} */
    this.search = null;
    this.onPick = onPick;
    this.scroller = byId("heat");
    this.canvas = /** @type {HTMLCanvasElement} */ (byId("heat-canvas"));
    this.memo = new Memo();
    this.zoom = 0;
    /** The cell under the pointer or the keys, and the one where a range was begun. */
    this.cursor = this.anchor = 0;
    this.showsCursor = this.isDragging = this.picksBaseline = false;
    this.followPointer();
    this.followControls();
  }

  get grid() {
    const width = this.scroller.clientWidth;
    return this.memo.get("grid", [width, this.zoom], () =>
      new HeatGrid(this.timeline.about, width, this.zoom));
  }

  followPointer() {
    const { canvas } = this;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      this.point(event);
      this.isDragging = true;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => this.point(event));
    canvas.addEventListener("pointerup", (event) => {
      if (this.isDragging) this.pick(event.shiftKey);
    });
    canvas.addEventListener("pointerleave", () => this.leave());
    // After a drag the keys belong to the view that it has changed.
    canvas.addEventListener("mousedown", (event) => event.preventDefault());
  }

  followControls() {
    const { scroller } = this;
    scroller.addEventListener("scroll", () => this.paint());
    scroller.addEventListener("blur", () => this.leave());
    scroller.addEventListener("focus", () => this.moveTo(this.grid.squareOf(this.cursor), false));
    new ResizeObserver(() => requestAnimationFrame(() => this.paint())).observe(scroller);
    byId("pick-baseline").addEventListener("click", () => {
      this.picksBaseline = !this.picksBaseline;
      this.showChoices();
    });
    byId("heat-closer").addEventListener("click", () => this.zoomBy(1));
    byId("heat-further").addEventListener("click", () => this.zoomBy(-1));
  }

  /**
   * @param {boolean} hasShift
   * @returns {Actions}
   */
  keys(hasShift) {
    const { grid } = this;
    const move = (/** @type {number} */ squares) => () =>
      this.moveTo(grid.squareOf(this.cursor) + squares, hasShift);
    return {
      ArrowUp: move(-1), ArrowDown: move(1),
      ArrowLeft: move(-grid.rows), ArrowRight: move(grid.rows),
      Home: move(-Infinity), End: move(Infinity),
      Enter: () => this.pick(false),
      b: () => this.pick(true),
      "+": () => this.zoomBy(1),
      "-": () => this.zoomBy(-1),
    };
  }

  /**
   * @param {Profile} profile
   * @param {Search | null} search
   */
  show(profile, search) {
    this.profile = profile;
    this.search = search;
    this.showChoices();
    this.paint();
  }

  showChoices() {
    const { timeline, profile: { range, baselineRange } } = this;
    if (!range) this.picksBaseline = false;
    byId("clear-range").hidden = !range;
    byId("clear-range").textContent = range && `Range ${timeline.describe(range)}`;
    byId("clear-baseline").hidden = !baselineRange;
    byId("clear-baseline").textContent =
      baselineRange && `Baseline ${timeline.describe(baselineRange)}`;
    byId("pick-baseline").hidden = !range || Boolean(baselineRange);
    byId("pick-baseline").setAttribute("aria-pressed", String(this.picksBaseline));
    byId("heat-hint").textContent = this.picksBaseline ? "Drag the range to compare with"
      : range ? "" : "Drag a range of time to see its stacks";
  }

  /** @param {Search | null} search which stacks count; null for all */
  heatOf(search) {
    const { memo, grid, timeline, profile: { measure } } = this;
    const name = search ? "matched" : "all";
    const byCell = memo.get(`${name} cells`, [measure, search], () =>
      (search ? timeline.weighCells(measure, (stack) => search.matches(stack))
        : timeline.totalCells(measure)));
    return memo.get(name, [byCell, grid], () => new Heat(timeline, grid, byCell));
  }

  paint() {
    const { grid, search, timeline, profile: { range, baselineRange, measure } } = this;
    byId("heat-extent").style.width = `${Math.floor(grid.width)}px`;
    this.canvas.style.width = `${this.scroller.clientWidth}px`;
    const painter = new HeatPainter(this.canvas, grid, Math.round(this.scroller.scrollLeft));
    painter.squares(this.heatOf(null), search && this.heatOf(search));
    if (baselineRange) painter.outline(baselineRange, "shrank", true);
    if (range) painter.outline(range, "ink");
    if (this.showsCursor) painter.outline(this.marked(), "faint-ink");
    painter.axes(timeline);

    const { scale: [low, high], spanMs } = this.heatOf(search);
    byId("heat-scale").classList.toggle("matched", Boolean(search));
    byId("heat-low").textContent = amount(low, measure.unit);
    byId("heat-high").textContent =
      `${amount(high, measure.unit)}${search ? " matched" : ""} in ${roundTime(spanMs)}`;
    byId("heat-closer").hidden = grid.squareCells === 1;
    byId("heat-further").hidden = !this.zoom;
  }

  /** The range that the reader is about to pick. */
  marked() {
    const { grid } = this;
    return grid.cellsOf(grid.squareOf(this.anchor), grid.squareOf(this.cursor));
  }

  /** @param {CellRange} range */
  figuresOf(range) {
    const { profile, search } = this;
    const durationNs = this.timeline.durationNs(range);
    const value = sumOver(this.heatOf(null).byCell, range);
    const cpuNs = value * profile.measure.cpuNs;
    /** @type {Figure[]} */
    const figures = [["Total", durationNs || value ? profile.amount(value) : "not recorded", ""]];
    if (cpuNs) figures.push(["CPU time", duration(cpuNs), cores(cpuNs, durationNs)]);
    if (search) {
      const matched = Math.min(value, sumOver(this.heatOf(search).byCell, range));
      const label = this.timeline.isExact(range) ? "Matched" : "Matched about";
      figures.push([label, profile.amount(matched), percent(share(matched, value))]);
    }
    return figures;
  }

  /** @param {PointerEvent} event */
  point(event) {
    const { timeline } = this;
    const { left, top } = this.canvas.getBoundingClientRect();
    const x = event.clientX - left + this.scroller.scrollLeft;
    this.mark(this.grid.squareAt(x, event.clientY - top), this.isDragging);
    const range = this.marked();
    showTooltip(timeline.describe(range), [timeline.dateOf(range.from)], this.figuresOf(range),
      event);
  }

  /**
   * @param {number} square
   * @param {boolean} keepsAnchor
   */
  mark(square, keepsAnchor) {
    this.cursor = this.grid.cellsOf(square).from;
    if (!keepsAnchor) this.anchor = this.cursor;
    this.showsCursor = true;
    this.paint();
  }

  /**
   * Moves the cursor for a key, and keeps it in view.
   * @param {number} wanted
   * @param {boolean} keepsAnchor
   */
  moveTo(wanted, keepsAnchor) {
    const { grid, scroller } = this;
    const square = clamped(wanted, grid.squares);
    const column = Math.floor(square / grid.rows);
    scroller.scrollLeft = Math.max(grid.leftOf(column + 1) - scroller.clientWidth,
      Math.min(scroller.scrollLeft, grid.leftOf(column) - HEAT_MARGIN.left));
    this.mark(square, keepsAnchor);
    showStatus(this.timeline.describe(this.marked()), this.figuresOf(this.marked()));
  }

  /** @param {boolean} isBaseline */
  pick(isBaseline) {
    const asBaseline = (isBaseline || this.picksBaseline) && Boolean(this.profile.range);
    const range = this.marked();
    this.showsCursor = this.isDragging = this.picksBaseline = false;
    this.anchor = this.cursor;
    this.onPick(range, asBaseline);
  }

  leave() {
    this.showsCursor = this.isDragging = false;
    hideTooltip();
    this.paint();
  }

  /**
   * Zooms on the cursor if it shows, or else on the range, or else on the middle.
   * @param {number} steps
   */
  zoomBy(steps) {
    const { scroller, grid, profile: { range } } = this;
    if (steps > 0 ? grid.squareCells === 1 : !this.zoom) return;
    const half = scroller.clientWidth / 2;
    const middle = grid.columnAt(scroller.scrollLeft + half) * grid.columnCells;
    const cell = this.showsCursor ? this.cursor : range?.from ?? middle;
    this.zoom += steps;
    this.paint();
    scroller.scrollLeft = this.grid.leftOf(cell / this.grid.columnCells) - half;
  }
}

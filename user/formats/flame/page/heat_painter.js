// Draws the heat map on a canvas, which is only as wide as the window.

import { roundTime } from "./amounts.js";
import { clearCanvas } from "./dom.js";
import { HEAT_MARGIN, roundCounts } from "./heat_grid.js";

/** @import { Heat } from "./heat.js" */
/** @import { HeatGrid } from "./heat_grid.js" */
/** @import { CellRange, Timeline } from "./timeline.js" */

const LABEL_SPACING = 90;
const LABEL_INDENT = 4;
const LABEL_HEIGHT = 11;
/** Rows lower than this have no gap between them. */
const LOWEST_PARTED_ROW = 6;
const GREY_OPACITY = 0.3;

export class HeatPainter {
  /**
   * Clears the canvas, and takes on the size and theme of the moment.
   * @param {HTMLCanvasElement} canvas
   * @param {HeatGrid} grid
   * @param {number} scrolled
   */
  constructor(canvas, grid, scrolled) {
    const width = canvas.clientWidth;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.style = clearCanvas(this.context, width, grid.height);
    this.context.translate(-scrolled, 0);
    this.grid = grid;
    this.scrolled = scrolled;
    this.firstColumn = grid.columnAt(scrolled + HEAT_MARGIN.left);
    this.endColumn = grid.columnAt(scrolled + width) + 1;
  }

  /** @param {string} name */
  colour(name) {
    return this.style.getPropertyValue(`--${name}`);
  }

  /**
   * @param {Heat} heat
   * @param {Heat | null} matched what a search finds, which is lit over a grey map
   */
  squares(heat, matched) {
    const { grid } = this;
    const [blank, grey, warm, hot, lit] =
      ["heat-blank", "faint-ink", "heat-warm", "heat-hot", "heat-match"].map((n) => this.colour(n));
    const end = Math.min(this.endColumn * grid.rows, grid.squares);
    for (let square = this.firstColumn * grid.rows; square < end; square++) {
      if (!heat.recordedNs[square] && !heat.values[square]) continue;
      const level = heat.levelOf(square);
      this.fill(square, blank, 1);
      if (!matched) {
        this.fill(square, warm, 2 * level);
        this.fill(square, hot, 2 * level - 1);
      } else if (matched.values[square]) {
        this.fill(square, lit, GREY_OPACITY + (1 - GREY_OPACITY) * matched.levelOf(square));
      } else {
        this.fill(square, grey, GREY_OPACITY * level);
      }
    }
    this.context.globalAlpha = 1;
  }

  /**
   * @param {number} square
   * @param {string} colour
   * @param {number} opacity
   */
  fill(square, colour, opacity) {
    if (opacity <= 0) return;
    const { context, grid } = this;
    const column = Math.floor(square / grid.rows);
    const left = grid.leftOf(column);
    context.globalAlpha = Math.min(opacity, 1);
    context.fillStyle = colour;
    context.fillRect(left, grid.topOf(square % grid.rows), grid.leftOf(column + 1) - left - 1,
      grid.rowHeight - Number(grid.rowHeight >= LOWEST_PARTED_ROW));
  }

  /**
   * Draws round a range, with a rim that parts the line from squares of any colour.
   * @param {CellRange} range
   * @param {string} colourName
   */
  outline({ from, to }, colourName, isDashed = false) {
    const { context, grid } = this;
    const [first, last] = [grid.squareOf(from), grid.squareOf(to - 1)];
    const [left, right] = [first, last].map((square) => Math.floor(square / grid.rows));
    const [start, end] = [first % grid.rows, (last % grid.rows) + 1];
    const corners = left === right
      ? [[left, start], [left + 1, start], [left + 1, end], [left, end]]
      : [[left, start], [left + 1, start], [left + 1, 0], [right + 1, 0], [right + 1, end],
        [right, end], [right, grid.rows], [left, grid.rows]];
    context.beginPath();
    for (const [column, row] of corners) context.lineTo(grid.leftOf(column) - 1, grid.topOf(row));
    context.closePath();
    context.setLineDash([]);
    context.lineWidth = 4;
    context.strokeStyle = this.colour("paper");
    context.stroke();
    context.setLineDash(isDashed ? [5, 3] : []);
    context.lineWidth = 2;
    context.strokeStyle = this.colour(colourName);
    context.stroke();
  }

  /** @param {Timeline} timeline */
  axes(timeline) {
    const { context, grid, scrolled } = this;
    const { columnCells, columnWidth, rows } = grid;
    const labelCells = roundCounts(timeline.about).find((count) =>
      count % columnCells === 0 && (count / columnCells) * columnWidth >= LABEL_SPACING);
    const step = labelCells ? labelCells / columnCells : Math.ceil(LABEL_SPACING / columnWidth);
    context.fillStyle = this.colour("faint-ink");
    for (let column = this.firstColumn; column < this.endColumn; column++) {
      if (column % step) continue;
      const label = timeline.timeOf(column * columnCells)
        .replace(/[\d.]+/g, (number) => String(Number(number)));
      if (grid.leftOf(column) + LABEL_INDENT + context.measureText(label).width > grid.width) break;
      context.fillRect(grid.leftOf(column), 2, 1, LABEL_HEIGHT);
      context.fillText(label, grid.leftOf(column) + LABEL_INDENT, LABEL_HEIGHT);
    }

    context.clearRect(scrolled, 0, HEAT_MARGIN.left - 3, grid.height);
    if (rows === 1) return;
    const left = scrolled + HEAT_MARGIN.left - 6;
    context.textAlign = "right";
    context.fillText("+0", left, grid.topOf(0) + LABEL_HEIGHT - 2);
    context.fillText(`+${roundTime(columnCells * timeline.about.cellMs)}`, left,
      grid.topOf(rows) - 1);
  }
}

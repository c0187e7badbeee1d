// Where time goes in the heat map: down each column, then on to the next.
// A square of the map is one cell of the timeline, or several if the map is zoomed out.

/** @import { CellRange, TimelineDescription } from "./timeline.js" */

/** Room for the labels, on the left and at the top. */
export const HEAT_MARGIN = { left: 58, top: 16 };
const MOST_ROWS = 60;
const MAP_HEIGHT = 120;
const TALLEST_SQUARE = 22;
const NARROWEST_COLUMN = 12;
const ROUND_SECONDS =
  [0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 21_600, 86_400];

/**
 * The numbers of cells that make a round length of time, from 1 up to past the whole timeline.
 * @param {TimelineDescription} about
 */
export function roundCounts({ cellMs, cellCount }) {
  const round = ROUND_SECONDS.map((seconds) => (1000 * seconds) / cellMs).filter(Number.isInteger);
  const counts = [1];
  for (let last = 1; last < cellCount; counts.push(last)) {
    const most = 6 * last;
    last = round.find((count) => count > last && count <= most) ?? 5 * last;
  }
  return counts;
}

export class HeatGrid {
  /**
   * @param {TimelineDescription} about
   * @param {number} width of the whole map
   * @param {number} zoom how many steps closer than a view of the whole timeline
   */
  constructor(about, width, zoom) {
    const room = Math.max(width - HEAT_MARGIN.left, NARROWEST_COLUMN);
    const counts = roundCounts(about);
    const fitting = counts.findIndex((count) =>
      Math.ceil(about.cellCount / count) * NARROWEST_COLUMN <= room);
    this.cellCount = about.cellCount;
    this.columnCells = counts[Math.max(0, fitting - zoom)];
    this.squareCells = counts.find((count) =>
      this.columnCells % count === 0 && this.columnCells / count <= MOST_ROWS) ?? this.columnCells;
    this.rows = this.columnCells / this.squareCells;
    this.columns = Math.ceil(this.cellCount / this.columnCells);
    this.squares = Math.ceil(this.cellCount / this.squareCells);
    this.columnWidth = Math.max(NARROWEST_COLUMN, room / this.columns);
    this.rowHeight = Math.min(TALLEST_SQUARE, Math.ceil(MAP_HEIGHT / this.rows));
    this.width = HEAT_MARGIN.left + this.columns * this.columnWidth;
    this.height = HEAT_MARGIN.top + this.rows * this.rowHeight + 1;
  }

  /** @param {number} column */
  leftOf(column) {
    return HEAT_MARGIN.left + Math.round(column * this.columnWidth);
  }

  /** @param {number} row */
  topOf(row) {
    return HEAT_MARGIN.top + row * this.rowHeight;
  }

  /** @param {number} x */
  columnAt(x) {
    return clamped(Math.floor((x - HEAT_MARGIN.left) / this.columnWidth), this.columns);
  }

  /**
   * The nearest square.
   * @param {number} x
   * @param {number} y
   */
  squareAt(x, y) {
    const row = clamped(Math.floor((y - HEAT_MARGIN.top) / this.rowHeight), this.rows);
    return clamped(this.columnAt(x) * this.rows + row, this.squares);
  }

  /** @param {number} cell */
  squareOf(cell) {
    return Math.floor(cell / this.squareCells);
  }

  /**
   * The cells of two squares and of all between them.
   * @param {number} square
   * @returns {CellRange}
   */
  cellsOf(square, other = square) {
    return {
      from: Math.min(square, other) * this.squareCells,
      to: Math.min((Math.max(square, other) + 1) * this.squareCells, this.cellCount),
    };
  }
}

/**
 * @param {number} index
 * @param {number} count
 */
export function clamped(index, count) {
  return Math.max(0, Math.min(index, count - 1));
}

// How hot each square of the heat map is.

import { sumOver } from "./timeline.js";

/** @import { HeatGrid } from "./heat_grid.js" */
/** @import { Timeline } from "./timeline.js" */

/** This share of the squares lies beyond each end of the scale, so that a spike dims no others. */
const OUTLIERS = 0.002;
/** At each end of the time, this share may be only a program starting or ending. */
const EDGE = 0.05;
const COOLEST = 0.12;
/**
 * A short square with so few samples is mostly chance. Such squares are judged with their
 * neighbours, which makes a lone sample pale and a burst dark.
 */
const FEW_SAMPLES = 4;
const SHORT_SQUARE_MS = 20;
const NEIGHBOURS = 2;
/** The least that the scale spans, as a share of its top. */
const NARROWEST_SCALE = 0.01;

export class Heat {
  /**
   * @param {Timeline} timeline
   * @param {HeatGrid} grid
   * @param {Float64Array} byCell
   */
  constructor(timeline, grid, byCell) {
    const bySquare = (/** @type {Float64Array} */ cells, reach = 0) =>
      new Float64Array(grid.squares).map((_, square) =>
        sumOver(cells, grid.cellsOf(Math.max(0, square - reach), square + reach)));
    const squareMs = grid.squareCells * timeline.about.cellMs;
    this.byCell = byCell;
    this.values = bySquare(byCell);
    this.recordedNs = bySquare(timeline.recordedNs);

    const isSparse = squareMs <= SHORT_SQUARE_MS && highOf(this.values) <= FEW_SAMPLES;
    /** What each square's colour stands for: the amount in `spanMs` around it. */
    this.amounts = isSparse ? bySquare(byCell, NEIGHBOURS) : this.values;
    this.spanMs = isSparse ? (2 * NEIGHBOURS + 1) * squareMs : squareMs;
    this.scale = scaleOf(this.amounts,
      isSparse ? bySquare(timeline.recordedNs, NEIGHBOURS) : this.recordedNs);
  }

  /**
   * From 0, for nothing at all, to 1.
   * @param {number} square
   */
  levelOf(square) {
    if (!this.values[square]) return 0;
    const [low, high] = this.scale;
    const level = (this.amounts[square] - low) / (high - low);
    return COOLEST + (1 - COOLEST) * Math.max(0, Math.min(level, 1));
  }
}

/** @param {Float64Array} amounts */
function highOf(amounts) {
  const busy = amounts.filter((amount) => amount > 0).sort();
  return busy[Math.ceil((1 - OUTLIERS) * (busy.length - 1))] ?? 0;
}

/**
 * From the quietest to the busiest, but wide enough that an even load looks even.
 * @param {Float64Array} amounts
 * @param {Float64Array} recordedNs
 */
function scaleOf(amounts, recordedNs) {
  // The edges, and a time that was only partly recorded, say nothing of how quiet the rest can be.
  const edge = Math.floor(EDGE * amounts.length);
  const longest = recordedNs.reduce((a, b) => Math.max(a, b));
  const whole = amounts.filter((_, square) =>
    square >= edge && square < amounts.length - edge && recordedNs[square] >= 0.9 * longest).sort();
  const high = highOf(amounts);
  const low = Math.min(whole[Math.floor(OUTLIERS * whole.length)] ?? 0, high);
  const byChance = 2 * Math.sqrt(high);
  const lacking = Math.max(0, Math.max(byChance, NARROWEST_SCALE * high) - (high - low));
  return low ? [Math.max(0, low - lacking / 2), high + lacking / 2] : [0, high];
}

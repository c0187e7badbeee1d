// How hot each square of the heat map is.

import { sumOver } from "./timeline.js";

/** @import { HeatGrid } from "./heat_grid.js" */
/** @import { Timeline } from "./timeline.js" */

/** This share of the squares lies beyond each end of the scale, so that a spike dims no others. */
const OUTLIERS = 0.002;
const COOLEST = 0.12;
const EVEN_HEAT = 0.55;

export class Heat {
  /**
   * @param {Timeline} timeline
   * @param {HeatGrid} grid
   * @param {Float64Array} byCell
   */
  constructor(timeline, grid, byCell) {
    const bySquare = (/** @type {Float64Array} */ cells) =>
      new Float64Array(grid.squares).map((_, square) => sumOver(cells, grid.cellsOf(square)));
    this.byCell = byCell;
    this.values = bySquare(byCell);
    this.recordedNs = bySquare(timeline.recordedNs);

    // A square that was only partly recorded says nothing of how quiet a whole one can be.
    const longest = this.recordedNs.reduce((a, b) => Math.max(a, b));
    const whole = this.values.filter((_, square) => this.recordedNs[square] > 0.9 * longest).sort();
    const busy = this.values.filter((value) => value > 0).sort();
    this.low = whole[Math.floor(OUTLIERS * whole.length)] ?? 0;
    this.high = busy[Math.ceil((1 - OUTLIERS) * (busy.length - 1))] ?? 0;
  }

  /**
   * From 0, for nothing at all, to 1.
   * @param {number} square
   */
  levelOf(square) {
    const { low, high } = this;
    const value = this.values[square];
    if (!value) return 0;
    if (high <= low) return EVEN_HEAT;
    return COOLEST + (1 - COOLEST) * Math.max(0, Math.min((value - low) / (high - low), 1));
  }
}

// When each stack occurred, as page_timeline.h describes it.

/** @import { LetterReader } from "./letters.js" */
/** @import { Measure } from "./recording.js" */
/**
 * @typedef {{from: number, to: number}} CellRange `from` is included, and `to` is not
 *
 * @typedef {object} TimelineDescription
 * @property {number} startUnixMs
 * @property {number} cellMs
 * @property {number} finestMs how short the cells could be, if the page could be any size
 * @property {number} cellCount
 * @property {number} coarseCells how many of them make one cell of the rarer stacks
 * @property {number} runCount
 * @property {boolean} hasWholeWindows some were recorded without --timeline
 */

const NS_PER_US = 1000;

export class Timeline {
  /**
   * @param {TimelineDescription} about
   * @param {number} stackCount
   * @param {LetterReader} reader
   */
  constructor(about, stackCount, reader) {
    this.about = about;
    /** By cell, how long was recorded in it. */
    this.recordedNs = Float64Array.from({ length: about.cellCount },
      () => reader.next() * NS_PER_US);
    /** Stack `i` has the runs from `starts[i]` up to `starts[i + 1]`, in order of time. */
    this.starts = new Int32Array(stackCount + 1);
    this.isCoarse = new Uint8Array(stackCount);
    /** Each cell of a run, from its first up to its end, has the run's value. */
    this.firsts = new Int32Array(about.runCount);
    this.ends = new Int32Array(about.runCount);
    this.values = new Float64Array(about.runCount);
    for (let stack = 0; stack < stackCount; stack++) this.readRuns(stack, reader);
  }

  /**
   * @param {number} stack
   * @param {LetterReader} reader
   */
  readRuns(stack, reader) {
    const { starts, firsts, ends, values } = this;
    const runs = reader.next();
    const end = (starts[stack + 1] = starts[stack] + (runs >> 1));
    this.isCoarse[stack] = runs & 1;
    for (let run = starts[stack], cell = 0; run < end; run++) {
      const head = reader.next();
      const more = head & 1 ? reader.next() : 2;
      firsts[run] = cell += head >> 1;
      values[run] = Math.floor(more / 2);
      ends[run] = cell += more & 1 ? reader.next() : 1;
    }
  }

  /**
   * The coarse cells that lie wholly within a range.
   * @param {CellRange} range
   */
  coarseWithin({ from, to }) {
    const { cellCount, coarseCells } = this.about;
    const first = Math.ceil(from / coarseCells);
    const end = (to === cellCount ? Math.ceil : Math.floor)(to / coarseCells);
    return { from: first, to: Math.max(first, end) };
  }

  /**
   * Whether it is known of every stack what it weighs in a range.
   * @param {CellRange} range
   */
  isExact({ from, to }) {
    const { cellCount, coarseCells } = this.about;
    return from % coarseCells === 0 && (to % coarseCells === 0 || to === cellCount);
  }

  /**
   * What each stack weighs in a range. Where that cuts a coarse cell, the rarer stacks in the part
   * that it has are known only together, so they go to the stack that stands for them.
   * @param {Measure} measure
   * @param {CellRange} range
   */
  weighStacks({ firstStack, endStack, rarerStack }, range) {
    const { coarseCells } = this.about;
    const weights = new Float64Array(this.isCoarse.length);
    const coarse = this.coarseWithin(range);
    for (let stack = firstStack; stack < endStack; stack++) {
      weights[stack] = this.weigh(stack, this.isCoarse[stack] ? coarse : range);
    }
    const known = { from: coarse.from * coarseCells, to: coarse.to * coarseCells };
    weights[rarerStack] = this.weigh(rarerStack, range) - this.weigh(rarerStack, known);
    return weights;
  }

  /**
   * What a stack weighs in a range of its own cells.
   * @param {number} stack
   * @param {CellRange} range
   */
  weigh(stack, { from, to }) {
    if (from >= to) return 0;
    const { starts, firsts, ends, values } = this;
    const end = starts[stack + 1];
    let run = starts[stack];
    for (let above = end; run < above;) {
      const middle = (run + above) >> 1;
      if (ends[middle] <= from) run = middle + 1;
      else above = middle;
    }
    let sum = 0;
    for (; run < end && firsts[run] < to; run++) {
      sum += values[run] * (Math.min(ends[run], to) - Math.max(firsts[run], from));
    }
    return sum;
  }

  /**
   * What some stacks weigh in each of their own cells.
   * @param {number} firstStack
   * @param {number} endStack
   * @param {(stack: number) => boolean} isWanted
   */
  addUp(firstStack, endStack, isWanted) {
    const { starts, firsts, ends, values } = this;
    const steps = new Float64Array(this.about.cellCount + 1);
    for (let stack = firstStack; stack < endStack; stack++) {
      if (!isWanted(stack)) continue;
      for (let run = starts[stack]; run < starts[stack + 1]; run++) {
        steps[firsts[run]] += values[run];
        steps[ends[run]] -= values[run];
      }
    }
    for (let cell = 1; cell < steps.length; cell++) steps[cell] += steps[cell - 1];
    return steps.subarray(0, -1);
  }

  /** @param {Measure} measure */
  totalCells({ firstStack, endStack, rarerStack }) {
    const rarer = this.addUp(rarerStack, rarerStack + 1, () => true);
    return this.addUp(firstStack, endStack, (stack) => !this.isCoarse[stack])
      .map((value, cell) => value + rarer[cell]);
  }

  /**
   * What some stacks weigh in each cell. A rarer one is spread evenly over its coarse cell.
   * @param {Measure} measure
   * @param {(stack: number) => boolean} isWanted
   */
  weighCells({ firstStack, endStack }, isWanted) {
    const { cellCount, coarseCells } = this.about;
    const [fine, coarse] = [0, 1].map((isCoarse) => this.addUp(firstStack, endStack,
      (stack) => this.isCoarse[stack] === isCoarse && isWanted(stack)));
    return fine.map((value, cell) => {
      const within = Math.floor(cell / coarseCells);
      return value + coarse[within] / Math.min(coarseCells, cellCount - within * coarseCells);
    });
  }

  /** @param {CellRange} range */
  durationNs(range) {
    return sumOver(this.recordedNs, range);
  }

  /**
   * As the page's address has it: seconds from the start, such as "1.2-1.8".
   * @param {CellRange} range
   */
  format({ from, to }) {
    return [from, to].map((cell) => (cell * this.about.cellMs) / 1000).join("-");
  }

  /**
   * The cells that such a range touches, or null if there are none.
   * @param {string} text
   * @returns {CellRange | null}
   */
  parse(text) {
    const { cellMs, cellCount } = this.about;
    const [start, end] = text.split("-").map((seconds) => Math.round(1000 * Number(seconds)));
    const from = Math.floor(start / cellMs);
    const to = Math.min(Math.ceil(end / cellMs), cellCount);
    return from < to ? { from, to } : null;
  }

  /**
   * The time from the start to a cell: "3.20 s", or in a long profile "1h2m5s", as --from takes it.
   * @param {number} cell
   */
  timeOf(cell) {
    const { cellMs, cellCount } = this.about;
    const decimals = [1000, 100, 10, 1].findIndex((ms) => cellMs % ms === 0);
    const ms = cell * cellMs;
    if (cellMs * cellCount <= 120_000) return `${(ms / 1000).toFixed(decimals)} s`;
    const counts = [Math.floor(ms / 3_600_000), Math.floor(ms / 60_000) % 60, (ms % 60_000) / 1000];
    return counts.map((count, place) => (count ? count + "hms"[place] : "")).join("") || "0s";
  }

  /** @param {CellRange} range */
  describe({ from, to }) {
    return `${this.timeOf(from)} to ${this.timeOf(to)}`;
  }

  /** @param {number} cell */
  dateOf(cell) {
    const { startUnixMs, cellMs } = this.about;
    return new Date(startUnixMs + cell * cellMs).toISOString().replace("T", " ")
      .replace("Z", " UTC");
  }
}

/**
 * @param {Float64Array} byCell
 * @param {CellRange} range
 */
export function sumOver(byCell, { from, to }) {
  let sum = 0;
  for (let cell = from; cell < to; cell++) sum += byCell[cell];
  return sum;
}

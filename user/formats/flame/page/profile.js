// The part of the recording that every view shows: one measure, in one range of time or two.

import { amount } from "./amounts.js";
import { share } from "./numbers.js";

/** @import { Measure, Recording } from "./recording.js" */
/** @import { CellRange } from "./timeline.js" */
/**
 * @typedef {{value: number, baseline: number}} Weight `baseline` is the value before, or 0
 * @typedef {{range: CellRange | null, baseline: CellRange | null, isAbsolute: boolean}} Choice
 */

export class Profile {
  /**
   * @param {Recording} recording
   * @param {Measure} measure
   * @param {Choice} choice
   */
  constructor(recording, measure, { range, baseline, isAbsolute }) {
    const { about, timeline } = recording;
    this.recording = recording;
    this.measure = measure;
    this.range = range;
    this.baselineRange = baseline;
    this.isComparison = about.isComparison || Boolean(baseline);
    this.isAbsolute = this.isComparison && isAbsolute;
    /** What the two sides of a comparison are called. */
    this.sides = baseline ? ["Baseline", "Range"] : ["Before", "After"];
    this.values = (range && timeline?.weighStacks(measure, range)) ?? recording.values;
    this.baselines = (baseline && timeline?.weighStacks(measure, baseline)) ?? recording.baselines;
    this.durationNs = range && timeline ? timeline.durationNs(range) : measure.durationNs;
    this.baselineDurationNs =
      baseline && timeline ? timeline.durationNs(baseline) : measure.baselineDurationNs;
    this.baselineCpuNs = baseline ? measure.cpuNs : measure.baselineCpuNs;
    /** Stretches the baseline to the same duration, where both are known. */
    this.timeScale = share(this.durationNs, this.baselineDurationNs) || 1;

    /** @type {number[]} Those that weigh anything. */
    this.stacks = [];
    /** @type {Weight} */
    this.total = { value: 0, baseline: 0 };
    for (let stack = measure.firstStack; stack < measure.endStack; stack++) this.include(stack);
    this.include(measure.rarerStack);
    this.baselineScale = this.isAbsolute ? this.timeScale
      : share(this.total.value, this.total.baseline) || 1;
  }

  /** @param {number} stack */
  include(stack) {
    if (!this.values[stack] && !this.baselines[stack]) return;
    this.stacks.push(stack);
    this.addWeight(this.total, stack);
  }

  /**
   * @param {Weight} sum
   * @param {number} stack
   */
  addWeight(sum, stack) {
    sum.value += this.values[stack];
    sum.baseline += this.baselines[stack];
  }

  /** @param {number} value */
  amount(value) {
    return amount(value, this.measure.unit);
  }

  /** @param {Weight} weight */
  after(weight) {
    return share(weight.value, this.total.value);
  }

  /** @param {Weight} weight */
  before(weight) {
    return share(weight.baseline, this.total.baseline);
  }

  /**
   * The baseline, scaled so that it compares with the value.
   * @param {Weight} weight
   */
  expected(weight) {
    return weight.baseline * this.baselineScale;
  }

  /**
   * What a box's width is in proportion to. Both sides count, so that what is gone still shows.
   * @param {Weight} weight
   */
  size(weight) {
    return this.expected(weight) + weight.value;
  }

  /**
   * The twin of flame_change_colour() in palette.c.
   * @param {Weight} weight
   */
  changeColour(weight) {
    const { changes } = this.recording.about;
    const same = (changes.length - 1) / 2;
    const change = share(weight.value - this.expected(weight), this.size(weight));
    const steps = Math.floor(Math.sqrt(Math.abs(change)) * same);
    return changes[same + Math.sign(change) * steps].colour;
  }
}

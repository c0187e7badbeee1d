// The profile, as flame_html.c wrote it into the page.

import { byId } from "./dom.js";
import { share } from "./numbers.js";

/**
 * @typedef {{label: string, colour: string}} Swatch
 * @typedef {{name: string, owner: string, classIndex: number, colour: string}} Frame
 * @typedef {{value: number, baseline: number}} Weight `baseline` is the value before, or 0
 *
 * @typedef {object} Description
 * @property {string} title
 * @property {string} facts
 * @property {string} accounts
 * @property {boolean} hasGaps
 * @property {string} unit
 * @property {boolean} isComparison
 * @property {number} stackCount
 * @property {number} stackFrames the depths of all stacks, added up
 * @property {number} labelClass the class of frames that are not code
 * @property {Swatch[]} classes
 * @property {Swatch[]} changes
 * @property {number[][]} durations by frame, if timed: hits, then mean, p50, p99 and maximum in ns
 * @property {[string, string, number, string][]} frames
 */

const DIGIT_BASE = 32;
const FIRST_DIGIT = "?".charCodeAt(0);

/** @param {string} text */
function numberReader(text) {
  let position = 0;
  return () => {
    for (let number = 0, scale = 1; position < text.length; scale *= DIGIT_BASE) {
      const digit = text.charCodeAt(position++) - FIRST_DIGIT;
      if (digit < DIGIT_BASE) return number + digit * scale;
      number += (digit - DIGIT_BASE) * scale;
    }
    throw new Error("the page is cut short: some of its stacks are missing");
  };
}

export class Profile {
  constructor() {
    const encoded = byId("stacks").textContent ?? "";
    /** @type {Description} */
    this.about = JSON.parse(byId("description").textContent ?? "");
    /** @type {Frame[]} */
    this.frames = this.about.frames.map(([name, owner, classIndex, colour]) => ({
      name, owner, classIndex, colour,
    }));
    this.stackCount = this.about.stackCount;
    /** Stack `i` is `stackFrames` from `starts[i]` up to `starts[i + 1]`, root first. */
    this.starts = new Int32Array(this.stackCount + 1);
    this.stackFrames = new Int32Array(this.about.stackFrames);
    this.values = new Float64Array(this.stackCount);
    this.baselines = new Float64Array(this.stackCount);
    /** @type {Weight} */
    this.total = { value: 0, baseline: 0 };
    this.decodeStacks(numberReader(encoded));
  }

  /** @param {() => number} next */
  decodeStacks(next) {
    const { starts, stackFrames } = this;
    for (let stack = 0, end = 0; stack < this.stackCount; stack++) {
      for (let kept = next(), from = starts[stack - 1]; kept > 0; kept--) {
        stackFrames[end++] = stackFrames[from++];
      }
      for (let added = next(); added > 0; added--) stackFrames[end++] = next();
      starts[stack + 1] = end;
      this.values[stack] = next();
      if (this.about.isComparison) this.baselines[stack] = next();
      this.addWeight(this.total, stack);
    }
  }

  /**
   * @param {Weight} sum
   * @param {number} stack
   */
  addWeight(sum, stack) {
    sum.value += this.values[stack];
    sum.baseline += this.baselines[stack];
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
   * What a box's width is in proportion to. Both shares count, so that what is gone still shows.
   * @param {Weight} weight
   */
  size(weight) {
    return this.before(weight) + this.after(weight);
  }

  /**
   * The twin of flame_change_colour() in flame_palette.c.
   * @param {Weight} weight
   */
  changeColour(weight) {
    const same = (this.about.changes.length - 1) / 2;
    const change = share(this.after(weight) - this.before(weight), this.size(weight));
    const steps = Math.floor(Math.sqrt(Math.abs(change)) * same);
    return this.about.changes[same + Math.sign(change) * steps].colour;
  }
}

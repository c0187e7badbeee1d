// All that html.c wrote into the page.

import { roundTime } from "./amounts.js";
import { byId } from "./dom.js";
import { LetterReader } from "./letters.js";
import { Timeline } from "./timeline.js";

/** @import { Unit } from "./amounts.js" */
/** @import { TimelineDescription } from "./timeline.js" */
/**
 * @typedef {{label: string, colour: string}} Swatch
 *
 * @typedef {object} Frame
 * @property {string} name
 * @property {string} key names it in the page's address, where namesakes must differ
 * @property {string} owner
 * @property {number} classIndex
 * @property {string} colour
 *
 * @typedef {object} Measure an event, or several that add up
 * @property {string} name
 * @property {Unit} unit
 * @property {number} cpuNs the CPU time that one unit stands for, or 0
 * @property {number} baselineCpuNs
 * @property {number} durationNs 0 if it is not known
 * @property {number} baselineDurationNs
 * @property {number} firstStack
 * @property {number} endStack
 * @property {number} rarerStack stands for its rarer stacks, where a range cannot tell them apart
 * @property {Record<number, number[] | undefined>} durations by frame: hits, then figures in ns
 *
 * @typedef {object} Description
 * @property {string} title
 * @property {string} origin
 * @property {{side: string, text: string, hasGaps: boolean}[]} accounts
 * @property {boolean} isComparison
 * @property {boolean} isAbsolute
 * @property {number} stackCount
 * @property {number} stackFrames at least the depths of all stacks, added up
 * @property {number} labelClass the class of frames that are not code
 * @property {Swatch[]} classes
 * @property {Swatch[]} changes
 * @property {Measure[]} measures
 * @property {TimelineDescription | null} timeline
 * @property {[string, string, number, string][]} frames
 */

export class Recording {
  constructor() {
    const reader = new LetterReader("stacks");
    /** @type {Description} */
    this.about = JSON.parse(byId("description").textContent ?? "");
    /** @type {Map<string, number>} */
    this.frameOfKey = new Map();
    /** @type {Frame[]} */
    this.frames = this.about.frames.map(([name, owner, classIndex, colour], index) => ({
      name, key: this.addKey(name, owner, index), owner, classIndex, colour,
    }));
    this.stackCount = this.about.stackCount + this.about.measures.length;
    /** Stack `i` is `stackFrames` from `starts[i]` up to `starts[i + 1]`, root first. */
    this.starts = new Int32Array(this.stackCount + 1);
    this.stackFrames = new Int32Array(this.about.stackFrames + this.about.measures.length);
    /** By stack, the place in `stackFrames` of its running function, or of the call that waits. */
    this.ownPlaces = new Int32Array(this.stackCount);
    /** By stack, the frame whose self it is in the table: that one, or its system call. */
    this.selfFrames = new Int32Array(this.stackCount);
    /** By stack, the frame that names its thread. */
    this.threads = new Int32Array(this.stackCount);
    this.values = new Float64Array(this.stackCount);
    this.baselines = new Float64Array(this.stackCount);
    this.readStacks(reader);
    this.addRarerStacks();
    this.timeline = this.about.timeline
      && new Timeline(this.about.timeline, this.stackCount, reader);
  }

  /**
   * @param {string} name
   * @param {string} owner
   * @param {number} frame
   */
  addKey(name, owner, frame) {
    let key = this.frameOfKey.has(name) ? `${owner}\`${name}` : name;
    if (this.frameOfKey.has(key)) key += `\`${frame}`;
    this.frameOfKey.set(key, frame);
    return key;
  }

  /** @param {LetterReader} reader */
  readStacks(reader) {
    const { starts, stackFrames } = this;
    for (let stack = 0, end = 0; stack < this.about.stackCount; stack++) {
      for (let kept = reader.next(), from = starts[stack - 1]; kept > 0; kept--) {
        stackFrames[end++] = stackFrames[from++];
      }
      for (let added = reader.next(); added > 0; added--) stackFrames[end++] = reader.next();
      starts[stack + 1] = end;
      this.threads[stack] = reader.next();
      const own = reader.next();
      this.ownPlaces[stack] = end - 1 - (own >> 1);
      this.selfFrames[stack] = stackFrames[own & 1 ? starts[stack] : this.ownPlaces[stack]];
      this.values[stack] = reader.next();
      if (this.about.isComparison) this.baselines[stack] = reader.next();
    }
  }

  /** They come after the others, have one frame or none, and weigh something only in a range. */
  addRarerStacks() {
    const { starts, frames, about: { timeline, measures, stackCount, classes, labelClass } } = this;
    const hasAny = timeline && timeline.coarseCells > 1;
    if (hasAny) {
      const name = `[rarer stacks, timed to ${roundTime(timeline.coarseCells * timeline.cellMs)}]`;
      frames.push({
        name, key: this.addKey(name, "", frames.length), owner: "", classIndex: labelClass,
        colour: classes[labelClass].colour,
      });
    }
    measures.forEach((measure, index) => {
      const stack = (measure.rarerStack = stackCount + index);
      starts[stack + 1] = starts[stack] + Number(hasAny);
      this.ownPlaces[stack] = starts[stack];
      this.stackFrames[starts[stack]] = frames.length - 1;
      this.threads[stack] = this.selfFrames[stack] = frames.length - 1;
    });
  }
}

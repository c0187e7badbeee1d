// Which frames, and so which stacks, a regular expression matches.

/** @import { Profile } from "./profile.js" */

export class Search {
  /**
   * Throws a SyntaxError for a bad pattern. Case matters only if the pattern has a capital.
   * @param {Profile} profile
   * @param {string} pattern
   */
  constructor(profile, pattern) {
    const hasCapital = /\p{Lu}/u.test(pattern.replace(/\\./g, ""));
    const regex = new RegExp(pattern, hasCapital ? "" : "i");
    const { starts, stackFrames } = profile;

    this.profile = profile;
    this.frameMatches = Uint8Array.from(profile.frames, ({ name }) => Number(regex.test(name)));
    this.stackMatches = new Uint8Array(profile.stackCount);
    for (let stack = 0; stack < profile.stackCount; stack++) {
      for (let i = starts[stack]; i < starts[stack + 1] && !this.stackMatches[stack]; i++) {
        this.stackMatches[stack] = this.frameMatches[stackFrames[i]];
      }
    }
  }

  /**
   * A stack counts once, however many of its frames match.
   * @param {Iterable<number>} stacks
   */
  weigh(stacks) {
    const weight = { value: 0, baseline: 0 };
    for (const stack of stacks) {
      if (this.stackMatches[stack]) this.profile.addWeight(weight, stack);
    }
    return weight;
  }
}

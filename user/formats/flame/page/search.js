// Which frames, and so which stacks, a search matches.

import { Bundle } from "./call_tree.js";

/** @import { CallTree, TreeNode } from "./call_tree.js" */
/** @import { Profile } from "./profile.js" */
/** @import { Recording } from "./recording.js" */

/** A marker or a thread in brackets, perhaps half typed. No one searches for a set of letters. */
const BRACKETED = /^\[[^\]]*\]?$/;

/**
 * Whether each name matches. The pattern is a regular expression, unless it makes more sense as
 * text: names are full of brackets, stars and dots. Case matters only if it has a capital.
 * @param {string[]} names
 * @param {string} pattern
 */
function matchNames(names, pattern) {
  const hasCapital = /\p{Lu}/u.test(pattern.replace(/\\./g, ""));
  const matching = (/** @type {string} */ source) => {
    const regex = new RegExp(source, hasCapital ? "" : "i");
    return Uint8Array.from(names, (name) => Number(regex.test(name)));
  };
  const asText = matching(pattern.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  if (BRACKETED.test(pattern) || names.includes(pattern)) return asText;
  if (pattern.startsWith("[") && asText.includes(1)) return asText;
  try {
    const asRegex = matching(pattern);
    return asRegex.includes(1) ? asRegex : asText;
  } catch (error) {
    if (asText.includes(1)) return asText;
    throw error;
  }
}

export class Search {
  /**
   * Throws a SyntaxError for a pattern that is neither a regular expression nor in any name.
   * @param {Recording} recording
   * @param {string} pattern
   */
  constructor({ frames, stackCount, starts, stackFrames }, pattern) {
    const frameMatches = matchNames(frames.map(({ name }) => name), pattern);
    this.frameMatches = frameMatches;
    /** By stack, the places in `stackFrames` of its first and last match, or -1. */
    this.firstMatches = new Int32Array(stackCount).fill(-1);
    this.lastMatches = new Int32Array(stackCount).fill(-1);
    for (let stack = 0; stack < stackCount; stack++) {
      for (let place = starts[stack]; place < starts[stack + 1]; place++) {
        if (!frameMatches[stackFrames[place]]) continue;
        if (this.firstMatches[stack] < 0) this.firstMatches[stack] = place;
        this.lastMatches[stack] = place;
      }
    }
  }

  /** @param {number} stack */
  matches(stack) {
    return this.firstMatches[stack] >= 0;
  }

  /**
   * A stack counts once, however many of its frames match.
   * @param {Profile} profile
   * @param {Iterable<number>} stacks
   */
  weigh(profile, stacks) {
    const weight = { value: 0, baseline: 0 };
    for (const stack of stacks) if (this.matches(stack)) profile.addWeight(weight, stack);
    return weight;
  }

  /**
   * Whether the node matches, or any that it leads to.
   * @param {CallTree} tree
   * @param {TreeNode} node
   */
  isAtOrBeyond(tree, node) {
    const furthest = tree.isBottomUp ? this.firstMatches : this.lastMatches;
    return tree.stacksOf(node).some((stack) =>
      furthest[stack] >= 0 && (furthest[stack] - tree.origins[stack]) * tree.step >= node.depth);
  }

  /**
   * Whether a box stands out. A bundle does if it hides a match.
   * @param {CallTree} tree
   * @param {TreeNode} node
   */
  lights(tree, node) {
    if (node instanceof Bundle) return node.children.some((one) => this.isAtOrBeyond(tree, one));
    return Boolean(this.frameMatches[node.frame]);
  }
}

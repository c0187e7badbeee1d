// Steps through the nodes of a tree that a search matches, drawn or not.

import { grouped } from "./numbers.js";

/** @import { CallTree, TreeNode } from "./call_tree.js" */
/** @import { Search } from "./search.js" */

/** A tree can have millions, so they are found as they are needed. */
const MATCHES_AT_A_TIME = 1000;

export class MatchTour {
  /**
   * @param {CallTree} tree
   * @param {Search} search
   */
  constructor(tree, search) {
    this.tree = tree;
    this.search = search;
    this.unvisited = [tree.root];
    /** @type {TreeNode[]} */
    this.found = [];
    this.index = -1;
  }

  findMore() {
    const { tree, search, unvisited } = this;
    const more = [];
    for (let node; more.length < MATCHES_AT_A_TIME && (node = unvisited.pop());) {
      if (search.frameMatches[node.frame]) more.push(node);
      for (const child of tree.ranked(tree.childrenOf(node)).reverse()) {
        if (search.isAtOrBeyond(tree, child)) unvisited.push(child);
      }
    }
    this.found.push(...tree.ranked(more));
  }

  /**
   * The next match (1) or the one before (-1), from the heaviest on, and round again.
   * @param {number} direction
   * @returns {TreeNode | undefined}
   */
  step(direction) {
    if (this.index + 1 >= this.found.length) this.findMore();
    const { length } = this.found;
    if (!length) return undefined;
    this.index = (Math.max(this.index + direction, -1) + length) % length;
    return this.found[this.index];
  }

  describe() {
    const { index, found, unvisited } = this;
    if (!found.length) return "None in this view";
    return `${grouped(index + 1)} of ${grouped(found.length)}${unvisited.length ? "+" : ""}`;
  }
}

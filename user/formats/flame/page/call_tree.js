// A tree over the profile's stacks, grown only where it is looked at.
//
// A node is a run of `order`, a list of stacks. Finding its children regroups that run by the next
// frame, so the same code serves a tree read from the roots, from the leaves, or from one function.

import { counted } from "./numbers.js";

/** @import { Profile } from "./profile.js" */

export const NO_FRAME = -1;
/** In the page's address, a bundle is this mark and the number of siblings that it leaves out. */
const BUNDLE_MARK = "~";

export class TreeNode {
  /**
   * @param {TreeNode | null} parent
   * @param {number} frame
   */
  constructor(parent, frame) {
    this.parent = parent;
    this.frame = frame;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.first = 0;
    this.count = 0;
    this.value = 0;
    this.baseline = 0;
    /** @type {TreeNode[] | null} */
    this.children = null;
  }

  /** From the root to this node. */
  path() {
    /** @type {TreeNode[]} */
    const nodes = [this];
    for (let node = this.parent; node; node = node.parent) nodes.push(node);
    return nodes.reverse();
  }
}

/** Stands for the lightest children of one node, where they are too narrow to draw. */
export class Bundle extends TreeNode {
  /**
   * @param {TreeNode} parent
   * @param {TreeNode[]} members
   */
  constructor(parent, members) {
    super(parent, NO_FRAME);
    this.children = members;
    this.leftOut = (parent.children?.length ?? 0) - members.length;
    for (const member of members) {
      this.count += member.count;
      this.value += member.value;
      this.baseline += member.baseline;
    }
  }
}

export class CallTree {
  /**
   * @param {Profile} profile
   * @param {boolean} isBottomUp
   * @param {number} focus the function that the tree starts at, or NO_FRAME
   */
  constructor(profile, isBottomUp, focus) {
    this.profile = profile;
    this.recording = profile.recording;
    this.isBottomUp = isBottomUp;
    this.focus = focus;
    this.step = isBottomUp ? -1 : 1;
    /** For each stack, the place in `recording.stackFrames` that the root stands for. */
    this.origins = new Int32Array(this.recording.stackCount);
    this.order = new Int32Array(profile.stacks.length);
    this.root = new TreeNode(null, focus);
    for (const stack of profile.stacks) this.plant(stack);

    // Scratch space for childrenOf().
    this.regrouped = new Int32Array(this.root.count);
    this.nextFrames = new Int32Array(this.root.count);
    /** @type {(TreeNode | null)[]} By frame, from NO_FRAME up. */
    this.groups = new Array(this.recording.frames.length + 1).fill(null);
  }

  /** @param {number} stack */
  plant(stack) {
    const { starts, stackFrames, ownPlaces } = this.recording;
    let origin = this.isBottomUp ? ownPlaces[stack] + 1 : starts[stack] - 1;
    if (this.focus !== NO_FRAME) {
      // The scheduler and the waker come after a wait's own frame, and can be focused on too.
      if (this.isBottomUp) origin = starts[stack + 1];
      do {
        origin += this.step;
        if (origin < starts[stack] || origin >= starts[stack + 1]) return;
      } while (stackFrames[origin] !== this.focus);
    }
    this.origins[stack] = origin;
    this.order[this.root.count++] = stack;
    this.profile.addWeight(this.root, stack);
  }

  /**
   * @param {TreeNode} node
   * @returns {Int32Array}
   */
  stacksOf(node) {
    if (node instanceof Bundle) {
      return Int32Array.from(node.children.flatMap((member) => [...this.stacksOf(member)]));
    }
    return this.order.subarray(node.first, node.first + node.count);
  }

  /**
   * The weight of the stacks whose own frame is this node.
   * @param {TreeNode} node
   */
  selfOf(node) {
    const self = { value: 0, baseline: 0 };
    for (const stack of this.stacksOf(node)) {
      const place = this.origins[stack] + node.depth * this.step;
      if (place === this.recording.ownPlaces[stack]) this.profile.addWeight(self, stack);
    }
    return self;
  }

  /**
   * In the plain top-down tree by name, as the stacks are; in the others the heaviest first.
   * @param {TreeNode} node
   */
  childrenOf(node) {
    if (!node.children) {
      const groups = this.weighGroups(node);
      this.regroup(node, groups);
      node.children = groups.filter((group) => group.frame !== NO_FRAME);
      if (this.isBottomUp || this.focus !== NO_FRAME) node.children = this.ranked(node.children);
    }
    return node.children;
  }

  /**
   * The heaviest first.
   * @param {TreeNode[]} nodes
   */
  ranked(nodes) {
    return [...nodes].sort((a, b) => this.profile.size(b) - this.profile.size(a));
  }

  /**
   * One new node for each frame that follows this one, and one for the stacks that end here.
   * @param {TreeNode} node
   */
  weighGroups(node) {
    const { profile, order, origins, groups, nextFrames } = this;
    const { starts, stackFrames } = this.recording;
    const offset = (node.depth + 1) * this.step;
    const found = [];
    for (let i = node.first; i < node.first + node.count; i++) {
      const stack = order[i];
      const place = origins[stack] + offset;
      const goesOn = place >= starts[stack] && place < starts[stack + 1];
      const frame = (nextFrames[i] = goesOn ? stackFrames[place] : NO_FRAME);
      let group = groups[frame - NO_FRAME];
      if (!group) found.push((group = groups[frame - NO_FRAME] = new TreeNode(node, frame)));
      group.count++;
      profile.addWeight(group, stack);
    }
    return found;
  }

  /**
   * Gives each group its own run of the node's stacks, keeping their order.
   * @param {TreeNode} node
   * @param {TreeNode[]} found
   */
  regroup(node, found) {
    const { order, regrouped, groups, nextFrames } = this;
    let end = node.first;
    for (const group of found) group.first = end += group.count;
    for (let i = end - 1; i >= node.first; i--) {
      const group = /** @type {TreeNode} */ (groups[nextFrames[i] - NO_FRAME]);
      regrouped[--group.first] = order[i];
    }
    for (let i = node.first; i < end; i++) order[i] = regrouped[i];
    for (const group of found) groups[group.frame - NO_FRAME] = null;
  }

  /** @param {TreeNode} node */
  nameOf(node) {
    if (node instanceof Bundle) return counted(node.children.length, "narrow frame");
    return node.frame === NO_FRAME ? "all" : this.recording.frames[node.frame].name;
  }

  /**
   * The way from the root to a node, for the page's address.
   * @param {TreeNode} node
   */
  keysOf(node) {
    return node.path().slice(1).map((step) =>
      step instanceof Bundle ? BUNDLE_MARK + step.leftOut : this.recording.frames[step.frame].key);
  }

  /**
   * The node that keysOf() described, or as much of the way to it as this tree has.
   * @param {string[]} keys
   */
  find(keys) {
    let node = this.root;
    for (const key of keys) {
      const children = this.childrenOf(node);
      const child = children.find(({ frame }) => this.recording.frames[frame].key === key);
      if (!child) {
        const leftOut = key.startsWith(BUNDLE_MARK) ? Number(key.slice(1)) : NaN;
        return children[leftOut] ? new Bundle(node, this.ranked(children).slice(leftOut)) : node;
      }
      node = child;
    }
    return node;
  }

  /**
   * The names that lead to the node, callers first, as in a folded file.
   * @param {TreeNode} node
   */
  foldedPath(node) {
    const names = node.path().filter(({ frame }) => frame !== NO_FRAME).map((n) => this.nameOf(n));
    return (this.isBottomUp ? names.reverse() : names).join(";");
  }
}

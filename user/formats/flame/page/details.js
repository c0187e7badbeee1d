// The numbers of one frame.

import { cores, duration } from "./amounts.js";
import { Bundle, NO_FRAME } from "./call_tree.js";
import { swatch } from "./dom.js";
import { percent, points, relativeChange, share, signed } from "./numbers.js";
import { colourOf } from "./painter.js";
import { showStatus, showTooltip } from "./tooltip.js";

/** @import { CallTree, TreeNode } from "./call_tree.js" */
/** @import { Profile, Weight } from "./profile.js" */
/** @import { Figure } from "./tooltip.js" */

/**
 * Bottom up, a box weighs only what reaches the running function through it.
 * @param {CallTree} tree
 * @param {TreeNode} node
 */
function weightLabel(tree, node) {
  if (!tree.isBottomUp || !node.parent) return "Total";
  return node.parent.frame === NO_FRAME ? "Self" : "This path";
}

/**
 * @param {Profile} profile
 * @param {Weight} weight
 * @returns {Figure[]}
 */
function changeFigures(profile, weight) {
  const [before, after] = profile.sides;
  const expected = profile.expected(weight);
  /** @type {Figure[]} */
  const figures = [
    [before, profile.amount(weight.baseline), percent(profile.before(weight))],
    [after, profile.amount(weight.value), percent(profile.after(weight))],
  ];
  if (!profile.isAbsolute) {
    return [...figures,
      ["Change", "", `${points(profile.after(weight) - profile.before(weight))} points`]];
  }
  if (profile.amount(expected) !== figures[0][1]) {
    figures.splice(1, 0, [`${before}, scaled`, profile.amount(expected), ""]);
  }
  return [...figures, ["Change", signed(weight.value - expected, (size) => profile.amount(size)),
    relativeChange(expected, weight.value)]];
}

/**
 * @param {CallTree} tree
 * @param {TreeNode} node
 * @returns {Figure[]}
 */
function weightFigures(tree, node) {
  const { profile } = tree;
  const cpuNs = node.value * profile.measure.cpuNs;
  /** @type {Figure[]} */
  const figures =
    [[weightLabel(tree, node), profile.amount(node.value), percent(profile.after(node))]];
  if (cpuNs) figures.push(["CPU time", duration(cpuNs), cores(cpuNs, profile.durationNs)]);
  if (!tree.isBottomUp && node.frame !== NO_FRAME) {
    const self = tree.selfOf(node);
    figures.push(["Self", profile.amount(self.value), percent(profile.after(self))]);
  }
  return figures;
}

/**
 * @param {CallTree} tree
 * @param {TreeNode} node
 * @param {TreeNode} zoomed
 */
function figuresOf(tree, node, zoomed) {
  const { profile, root } = tree;
  const figures = profile.isComparison ? changeFigures(profile, node) : weightFigures(tree, node);
  const shareOf = (/** @type {Weight} */ whole) =>
    (profile.isComparison ? `${percent(share(node.baseline, whole.baseline))} → ` : "")
    + percent(share(node.value, whole.value));
  if (tree.focus !== NO_FRAME && node !== root) figures.push(["Of the focus", "", shareOf(root)]);
  if (zoomed.parent && node !== zoomed && node.depth >= zoomed.depth) {
    figures.push(["Of the zoom", "", shareOf(zoomed)]);
  }
  return figures;
}

/**
 * @param {CallTree} tree
 * @param {TreeNode} node
 */
function noteOf(tree, node) {
  if (node instanceof Bundle) return ["Click to see them"];
  if (node.frame === NO_FRAME) return [];
  const { owner, classIndex } = tree.recording.frames[node.frame];
  const { label } = tree.recording.about.classes[classIndex];
  const saysMore = owner && owner !== label.toLowerCase();
  return [swatch(colourOf(tree, node)), saysMore ? `${label} · ${owner}` : label];
}

/**
 * @param {CallTree} tree
 * @param {TreeNode} node
 * @param {TreeNode} zoomed
 */
export function showFrameStatus(tree, node, zoomed) {
  showStatus(tree.nameOf(node), figuresOf(tree, node, zoomed));
}

/**
 * @param {CallTree} tree
 * @param {TreeNode} node
 * @param {TreeNode} zoomed
 * @param {MouseEvent} pointer
 */
export function showFrameTooltip(tree, node, zoomed, pointer) {
  showTooltip(tree.nameOf(node), noteOf(tree, node), figuresOf(tree, node, zoomed), pointer);
}

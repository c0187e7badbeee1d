// The numbers of one frame: in a tooltip, and in the status line, which screen readers speak.

import { NO_FRAME } from "./call_tree.js";
import { byId, make, swatch } from "./dom.js";
import { grouped, percent, points, share } from "./numbers.js";
import { colourOf } from "./painter.js";

/** @import { CallTree, TreeNode } from "./call_tree.js" */

const POINTER_CLEARANCE = 14;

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
 * @param {CallTree} tree
 * @param {TreeNode} node
 * @param {TreeNode} zoomed
 * @returns {[label: string, amount: string, share: string][]}
 */
function figuresOf(tree, node, zoomed) {
  const { profile } = tree;
  const amount = (/** @type {number} */ value) => `${grouped(value)} ${profile.about.unit}`;
  if (profile.about.isComparison) {
    return [
      ["Before", amount(node.baseline), percent(profile.before(node))],
      ["After", amount(node.value), percent(profile.after(node))],
      ["Change", "", `${points(profile.after(node) - profile.before(node))} points`],
    ];
  }
  /** @type {[string, string, string][]} */
  const figures = [[weightLabel(tree, node), amount(node.value), percent(profile.after(node))]];
  if (!tree.isBottomUp && node.frame !== NO_FRAME) {
    const self = tree.selfOf(node);
    figures.push(["Self", amount(self.value), percent(profile.after(self))]);
  }
  if (zoomed.parent && node.depth > zoomed.depth) {
    figures.push(["Of the zoom", "", percent(share(node.value, zoomed.value))]);
  }
  return figures;
}

/**
 * @param {CallTree} tree
 * @param {TreeNode} node
 */
function ownerLine(tree, node) {
  if (node.frame === NO_FRAME) return [];
  const { owner, classIndex } = tree.profile.frames[node.frame];
  const { label } = tree.profile.about.classes[classIndex];
  const saysMore = owner && owner !== label.toLowerCase();
  return [make("p", "", swatch(colourOf(tree, node)), saysMore ? `${label} · ${owner}` : label)];
}

/**
 * @param {CallTree} tree
 * @param {TreeNode} node
 * @param {TreeNode} zoomed
 */
export function showStatus(tree, node, zoomed) {
  const figures = figuresOf(tree, node, zoomed).map(([label, amount, part]) =>
    amount ? `${label} ${amount} (${part})` : `${label} ${part}`);
  byId("status").replaceChildren(make("b", "name", tree.nameOf(node)), " ",
    make("span", "", figures.join(" · ")));
}

/**
 * @param {CallTree} tree
 * @param {TreeNode} node
 * @param {TreeNode} zoomed
 * @param {MouseEvent} pointer
 */
export function showTooltip(tree, node, zoomed, { clientX, clientY }) {
  const tooltip = byId("tooltip");
  const cells = figuresOf(tree, node, zoomed).flat().map((text) => make("span", "", text));
  tooltip.replaceChildren(make("b", "name", tree.nameOf(node)), ...ownerLine(tree, node),
    make("div", "figures", ...cells));
  tooltip.hidden = false;
  const x = beside(clientX, tooltip.offsetWidth, innerWidth);
  const y = beside(clientY, tooltip.offsetHeight, innerHeight);
  tooltip.style.transform = `translate(${x}px, ${y}px)`;
}

export function hideTooltip() {
  byId("tooltip").hidden = true;
}

/**
 * After the pointer if there is room, and otherwise before it.
 * @param {number} pointer
 * @param {number} size
 * @param {number} limit
 */
function beside(pointer, size, limit) {
  const after = pointer + POINTER_CLEARANCE;
  return after + size < limit ? after : Math.max(0, pointer - POINTER_CLEARANCE - size);
}

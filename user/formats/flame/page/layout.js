// Where the boxes of a flame graph go, and which lies next to which.

import { Bundle } from "./call_tree.js";

/** @import { CallTree, TreeNode } from "./call_tree.js" */
/** @typedef {{node: TreeNode, left: number, width: number}} Box in pixels */

/** Narrower children go into a bundle. */
const NARROWEST_BOX = 1;
const EASY_TARGET = 12;
/** The room that is kept for a bundle's next bundle, as a share of the width. */
const OVERFLOW_SHARE = 1 / 8;

/**
 * A row for each depth, each from left to right. The zoomed node and its ancestors fill the width.
 * A zoomed bundle gives its row to its members.
 * @param {CallTree} tree
 * @param {TreeNode} zoomed
 * @param {number} width
 * @returns {Box[][]}
 */
export function layOut(tree, zoomed, width) {
  const rows = zoomed.path().filter((node) => !(node instanceof Bundle))
    .map((node) => [{ node, left: 0, width }]);
  let row = childBoxes(tree, { node: zoomed, left: 0, width }, width);
  while (row.length) {
    rows.push(row);
    row = row.flatMap((box) => (box.node instanceof Bundle ? [] : childBoxes(tree, box, width)));
  }
  return rows;
}

/**
 * The children that can be drawn, then a bundle of the others. A parent that fills the width cannot
 * grow by zooming, so its bundle is made wide enough to click.
 * @param {CallTree} tree
 * @param {Box} parent
 * @param {number} fullWidth
 */
function childBoxes(tree, parent, fullWidth) {
  const { boxes, narrow, scale } = fitChildren(tree, parent);
  const used = boxes.reduce((sum, box) => sum + box.width, 0);
  let squeeze = 1;
  let bundleBox = null;
  if (narrow.length) {
    const node = new Bundle(/** @type {TreeNode} */ (narrow[0].parent), narrow);
    const most = Math.max(parent.width - used, parent.width * OVERFLOW_SHARE);
    const least = parent.width > fullWidth - EASY_TARGET / 2 ? EASY_TARGET : 0;
    const width = Math.max(least, Math.min(tree.profile.size(node) * scale, most));
    if (used) squeeze = Math.min(1, (parent.width - width) / used);
    if (width >= NARROWEST_BOX) bundleBox = { node, left: parent.left + used * squeeze, width };
  }
  let { left } = parent;
  for (const box of boxes) {
    box.left = left;
    left += box.width *= squeeze;
  }
  return bundleBox ? [...boxes, bundleBox] : boxes;
}

/**
 * A bundle may have more members than the graph has pixels. Then the heaviest are magnified, and
 * those that find no room count as narrow.
 * @param {CallTree} tree
 * @param {Box} parent
 */
function fitChildren(tree, { node: parent, width: room }) {
  const { profile } = tree;
  const children = tree.childrenOf(parent);
  const trueScale = room / profile.size(parent);
  const scale = parent instanceof Bundle
    ? Math.max(trueScale, EASY_TARGET / profile.size(children[0])) : trueScale;
  /** @type {Box[]} */
  const boxes = [];
  const narrow = [];
  let free = scale > trueScale ? room : Infinity;
  for (const node of children) {
    const width = profile.size(node) * scale;
    free -= width;
    if (width >= NARROWEST_BOX && free >= 0) boxes.push({ node, left: 0, width });
    else narrow.push(node);
  }
  return { boxes, narrow, scale };
}

/**
 * @param {Box[][]} rows
 * @param {TreeNode | null} node
 */
export function boxOf(rows, node) {
  return node ? rows[node.depth]?.find((box) => box.node === node) : undefined;
}

/**
 * The node beside this one in its row, or else its parent (-1) or its widest child (1).
 * @param {Box[][]} rows
 * @param {TreeNode} node
 * @param {{across?: number, deeper?: number}} move
 */
export function neighbour(rows, node, { across = 0, deeper = 0 }) {
  if (deeper < 0) return node.parent;
  if (deeper > 0) {
    const children = rows[node.depth + 1]?.filter((box) => box.node.parent === node);
    return children?.sort((a, b) => b.width - a.width)[0]?.node;
  }
  const row = rows[node.depth];
  return row[row.findIndex((box) => box.node === node) + across]?.node;
}

// Where the boxes of a flame graph go, and which lies next to which.

/** @import { CallTree, TreeNode } from "./call_tree.js" */
/** @typedef {{node: TreeNode, left: number, width: number}} Box in pixels */

const NARROWEST_BOX = 0.5;

/**
 * A row for each depth, each from left to right. The zoomed node and its ancestors fill the width.
 * @param {CallTree} tree
 * @param {TreeNode} zoomed
 * @param {number} width
 * @returns {Box[][]}
 */
export function layOut(tree, zoomed, width) {
  const scale = width / tree.profile.size(zoomed);
  const rows = zoomed.path().map((node) => [{ node, left: 0, width }]);
  for (;;) {
    const row = nextRow(tree, rows[rows.length - 1], scale);
    if (!row.length) return rows;
    rows.push(row);
  }
}

/**
 * @param {CallTree} tree
 * @param {Box[]} parents
 * @param {number} scale
 */
function nextRow(tree, parents, scale) {
  const row = [];
  for (const parent of parents) {
    let left = parent.left;
    for (const node of tree.childrenOf(parent.node)) {
      const width = tree.profile.size(node) * scale;
      if (width >= NARROWEST_BOX) row.push({ node, left, width });
      left += width;
    }
  }
  return row;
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

// The flame graph: what is zoomed and selected, and the part of it that is scrolled into view.
// The canvas is only as large as the window, so the depth of the stacks costs nothing.

import { Bundle } from "./call_tree.js";
import { showFrameStatus, showFrameTooltip } from "./details.js";
import { byId } from "./dom.js";
import { boxOf, layOut, neighbour } from "./layout.js";
import { Painter, ROW_HEIGHT } from "./painter.js";
import { hideTooltip } from "./tooltip.js";

/** @import { CallTree, TreeNode } from "./call_tree.js" */
/** @import { Box } from "./layout.js" */
/** @import { Search } from "./search.js" */

export class Graph {
  /**
   * @param {CallTree} tree
   * @param {(node: TreeNode, event: MouseEvent) => void} onClick
   */
  constructor(tree, onClick) {
    this.scroller = byId("graph");
    this.extent = byId("extent");
    this.painter = new Painter(/** @type {HTMLCanvasElement} */ (byId("canvas")));
    this.tree = tree;
    this.zoomed = tree.root;
    /** @type {TreeNode | null} */
    this.selected = null;
    /** @type {Search | null} */
    this.search = null;
    /** @type {Box[][]} */
    this.rows = [];
    this.width = 0;
    this.height = 0;
    /** How far the graph is scrolled from its root, which a resize must keep. */
    this.scrolled = 0;
    this.listen(onClick);
  }

  /** @param {(node: TreeNode, event: MouseEvent) => void} onClick */
  listen(onClick) {
    const { canvas } = this.painter;
    canvas.addEventListener("mousemove", (event) => this.hover(event));
    canvas.addEventListener("mouseleave", hideTooltip);
    canvas.addEventListener("click", (event) => {
      const node = this.nodeAt(event);
      // The first half of a double click has zoomed, and put another frame under the pointer.
      if (node && event.detail < 2) onClick(node, event);
    });
    this.scroller.addEventListener("scroll", () => {
      if (this.scroller.clientHeight !== this.height) return;
      this.scrolled = this.flipped(this.scroller.scrollTop);
      hideTooltip();
      this.paint();
    });
    new ResizeObserver(() => {
      const { clientWidth, clientHeight } = this.scroller;
      if (clientWidth !== this.width || clientHeight !== this.height) this.arrange();
    }).observe(this.scroller);
  }

  /**
   * Shows as much as fits of what `zoomed` leads to, and at least one row of what leads to it.
   * @param {CallTree} tree
   * @param {TreeNode} zoomed
   */
  show(tree, zoomed) {
    if (zoomed !== this.zoomed) {
      this.selected = tree === this.tree && zoomed.parent ? zoomed : null;
      this.scrolled = Math.max(0, zoomed.depth - 1) * ROW_HEIGHT;
    }
    this.tree = tree;
    this.zoomed = zoomed;
    showFrameStatus(tree, zoomed, zoomed);
    this.arrange();
  }

  arrange() {
    const { scroller, tree } = this;
    this.width = scroller.clientWidth;
    this.height = scroller.clientHeight;
    if (!this.width) return;
    this.rows = layOut(tree, this.zoomed, this.width);
    if (!boxOf(this.rows, this.selected)) this.selected = null;
    this.extent.style.height = `${this.fullHeight()}px`;
    scroller.scrollTop = this.flipped(this.scrolled);
    this.paint();
  }

  fullHeight() {
    return Math.max(this.height, this.rows.length * ROW_HEIGHT);
  }

  /**
   * Turns a distance scrolled from the top into one from the root, and back.
   * @param {number} distance
   */
  flipped(distance) {
    return this.tree.isBottomUp ? distance : this.fullHeight() - this.height - distance;
  }

  /**
   * Flames rise from the bottom; callers hang from the top.
   * @param {number} depth
   */
  topOf(depth) {
    const top = this.tree.isBottomUp ? depth * ROW_HEIGHT
      : this.fullHeight() - (depth + 1) * ROW_HEIGHT;
    return top - Math.round(this.scroller.scrollTop);
  }

  paint() {
    const { painter, search, tree } = this;
    painter.begin(this.width, this.height);
    this.rows.forEach((row, depth) => {
      const top = this.topOf(depth);
      if (top <= -ROW_HEIGHT || top >= this.height) return;
      for (const box of row) {
        const isFaded = search ? !search.lights(tree, box.node) : depth < this.zoomed.depth;
        painter.box(tree, box, top, isFaded);
      }
    });
    const box = boxOf(this.rows, this.selected);
    if (box) painter.outline(box, this.topOf(box.node.depth));
  }

  /** @param {MouseEvent} event */
  nodeAt({ offsetX, offsetY }) {
    const rowsDown = Math.floor((offsetY - this.topOf(0)) / ROW_HEIGHT);
    const row = this.rows[this.tree.isBottomUp ? rowsDown : -rowsDown];
    return row?.find(({ left, width }) => offsetX >= left && offsetX < left + width)?.node ?? null;
  }

  /** @param {MouseEvent} event */
  hover(event) {
    const node = this.nodeAt(event);
    this.painter.canvas.classList.toggle("over-frame", Boolean(node));
    if (node) showFrameTooltip(this.tree, node, this.zoomed, event);
    else hideTooltip();
    if (node !== this.selected) this.select(node);
  }

  /** @param {TreeNode | null} node */
  select(node) {
    this.selected = node;
    showFrameStatus(this.tree, node ?? this.zoomed, this.zoomed);
    this.paint();
  }

  /**
   * Moves the selection, as an arrow key points.
   * @param {{right?: number, up?: number}} arrow
   */
  move({ right = 0, up = 0 }) {
    const deeper = this.tree.isBottomUp ? -up : up;
    const node = neighbour(this.rows, this.current(), { across: right, deeper });
    if (node) this.reveal(node);
  }

  /** The node that the keys act on. */
  current() {
    const { selected, zoomed } = this;
    return selected ?? (zoomed instanceof Bundle && zoomed.parent ? zoomed.parent : zoomed);
  }

  /**
   * Selects a node that is drawn, and scrolls it into view.
   * @param {TreeNode} node
   */
  reveal(node) {
    const top = this.topOf(node.depth);
    this.scroller.scrollTop += Math.min(top, 0) + Math.max(top + ROW_HEIGHT - this.height, 0);
    hideTooltip();
    this.select(node);
  }
}

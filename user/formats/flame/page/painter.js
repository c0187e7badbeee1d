// Draws boxes on a canvas.

import { Bundle, NO_FRAME } from "./call_tree.js";
import { clearCanvas } from "./dom.js";

/** @import { CallTree, TreeNode } from "./call_tree.js" */
/** @import { Box } from "./layout.js" */

export const ROW_HEIGHT = 19;
const TEXT_BASELINE = 13;
const TEXT_PADDING = 4;
const CORNER_RADIUS = 2;
const FEWEST_LETTERS = 3;
/** Boxes narrower than this have no gap beside them and no round corners. */
const SLIVER_WIDTH = 3;
const FRAME_INK = "#16191d";
const FADED_OPACITY = 0.22;
const BUNDLE_COLOUR = "#c9ced6";

export class Painter {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.pageInk = "";
    this.fadedInk = "";
    this.letterWidth = 1;
  }

  /**
   * Clears the canvas, and takes on the size and theme of the moment.
   * @param {number} width
   * @param {number} height
   */
  begin(width, height) {
    const { context } = this;
    const style = clearCanvas(context, width, height);
    this.pageInk = style.getPropertyValue("--ink");
    this.fadedInk = style.getPropertyValue("--faint-ink");
    this.letterWidth = context.measureText("m").width;
  }

  /**
   * @param {CallTree} tree
   * @param {Box} box
   * @param {number} top
   * @param {boolean} isFaded
   */
  box(tree, { node, left, width }, top, isFaded) {
    const { context } = this;
    context.globalAlpha = isFaded ? FADED_OPACITY : 1;
    context.fillStyle = colourOf(tree, node);
    if (width < SLIVER_WIDTH || !context.roundRect) {
      context.fillRect(left, top, width, ROW_HEIGHT - 1);
    } else {
      const start = Math.round(left);
      context.beginPath();
      context.roundRect(start, top, Math.round(left + width) - start - 1, ROW_HEIGHT - 1,
        CORNER_RADIUS);
      context.fill();
    }
    context.globalAlpha = 1;

    const room = width - 2 * TEXT_PADDING;
    if (room < FEWEST_LETTERS * this.letterWidth) return;
    context.fillStyle = isFaded ? this.fadedInk : FRAME_INK;
    context.fillText(fitted(tree.nameOf(node), Math.floor(room / this.letterWidth)),
      left + TEXT_PADDING, top + TEXT_BASELINE, room);
  }

  /**
   * @param {Box} box
   * @param {number} top
   */
  outline({ left, width }, top) {
    this.context.strokeStyle = this.pageInk;
    this.context.lineWidth = 2;
    this.context.strokeRect(Math.round(left) + 1, top, Math.max(1, Math.round(width) - 2),
      ROW_HEIGHT - 1);
  }
}

/**
 * @param {CallTree} tree
 * @param {TreeNode} node
 */
export function colourOf({ profile }, node) {
  const { about: { classes, labelClass }, frames } = profile.recording;
  if (profile.isComparison) return profile.changeColour(node);
  if (node instanceof Bundle) return BUNDLE_COLOUR;
  return (node.frame === NO_FRAME ? classes[labelClass] : frames[node.frame]).colour;
}

/**
 * @param {string} name
 * @param {number} letters
 */
function fitted(name, letters) {
  if (name.length <= letters) return name;
  return `${[...name.slice(0, 2 * letters)].slice(0, letters - 1).join("")}…`;
}

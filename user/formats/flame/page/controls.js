// Connects the buttons and the keyboard to the viewer.

import { NO_FRAME } from "./call_tree.js";
import { byId } from "./dom.js";
import { followTheme } from "./theme.js";
import { VIEWS } from "./viewer.js";

/** @import { Viewer } from "./viewer.js" */
/** @typedef {Record<string, (() => void) | undefined>} Actions */

/** @param {Viewer} viewer */
export function connectControls(viewer) {
  const help = /** @type {HTMLDialogElement} */ (byId("help"));
  const toggleTheme = followTheme(() => viewer.graph.paint());
  const onClick = (/** @type {string} */ id, /** @type {() => void} */ action) =>
    byId(id).addEventListener("click", action);
  /** @type {Actions} */
  const pageKeys = {
    "/": () => viewer.searchBox.select(),
    "?": () => help.showModal(),
    t: toggleTheme,
    Escape: () => viewer.back(),
  };

  VIEWS.forEach((view, index) => {
    onClick(`view-${view}`, (pageKeys[index + 1] = () => viewer.show(view)));
  });
  onClick("unzoom", () => viewer.zoomTo(viewer.graph.tree.root));
  onClick("unfocus", () => viewer.focusOn(NO_FRAME));
  onClick("theme", toggleTheme);
  onClick("show-help", () => help.showModal());
  viewer.searchBox.addEventListener("input", () => viewer.applySearch());

  document.addEventListener("keydown", (event) => {
    const action = help.open ? undefined : actionOf(event, viewer, pageKeys);
    if (!action) return;
    event.preventDefault();
    action();
  });
}

/**
 * @param {KeyboardEvent} event
 * @param {Viewer} viewer
 * @param {Actions} pageKeys
 */
function actionOf({ key, target, ctrlKey, metaKey, altKey }, viewer, pageKeys) {
  // The browser's own search cannot see into the canvas.
  if (ctrlKey || metaKey || altKey) return key === "f" && !altKey ? pageKeys["/"] : undefined;
  if (target === viewer.searchBox) return searchKeys(viewer)[key];
  const pressesButton = key === "Enter" && target instanceof HTMLButtonElement;
  return pageKeys[key] ?? (viewer.view === "table" || pressesButton ? undefined
    : graphKeys(viewer)[key]);
}

/**
 * @param {Viewer} viewer
 * @returns {Actions}
 */
function searchKeys(viewer) {
  return {
    Enter: () => viewer.takeKeyboard(),
    Escape: () => {
      viewer.clearSearch();
      viewer.takeKeyboard();
    },
  };
}

/**
 * @param {Viewer} viewer
 * @returns {Actions}
 */
function graphKeys(viewer) {
  const { graph } = viewer;
  const node = graph.selected ?? graph.zoomed;
  return {
    ArrowLeft: () => graph.move({ right: -1 }),
    ArrowRight: () => graph.move({ right: 1 }),
    ArrowUp: () => graph.move({ up: 1 }),
    ArrowDown: () => graph.move({ up: -1 }),
    Enter: () => viewer.zoomTo(node),
    Backspace: () => viewer.zoomTo(graph.zoomed.parent ?? graph.zoomed),
    f: () => viewer.focusOn(node.frame),
    c: () => copyText(graph.tree.foldedPath(node)),
  };
}

/** @param {string} text */
async function copyText(text) {
  try {
    await navigator.clipboard.writeText(text);
    byId("status").textContent = `Copied ${text}`;
  } catch {
    // Browsers keep the clipboard from pages that came over plain HTTP.
    prompt("Copy the stack:", text);
  }
}

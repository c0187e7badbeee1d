// Connects the buttons and the keyboard to the viewer.

import { amount } from "./amounts.js";
import { byId } from "./dom.js";
import { followTheme } from "./theme.js";
import { sumOver } from "./timeline.js";
import { eventMenu, searchBox } from "./toolbar.js";
import { VIEWS } from "./viewer.js";

/** @import { Viewer } from "./viewer.js" */
/** @typedef {Record<string, (() => void) | undefined>} Actions */

const ROWS_IN_A_PAGE = 20;

/** @param {Viewer} viewer */
export function connectControls(viewer) {
  const help = /** @type {HTMLDialogElement} */ (byId("help"));
  const toggleTheme = followTheme(() => {
    viewer.graph.paint();
    viewer.heatMap?.paint();
  });
  /** @type {Actions} */
  const pageKeys = {
    "/": () => searchBox().select(),
    "?": () => help.showModal(),
    e: () => eventMenu().focus(),
    h: () => (byId("heat").matches(":focus") ? viewer.takeKeyboard() : byId("heat").focus()),
    t: toggleTheme,
    Escape: () => viewer.undo(),
  };

  VIEWS.forEach((view, index) => {
    onClick(`view-${view}`, (pageKeys[index + 1] = () => viewer.show(view)));
  });
  onClick("theme", toggleTheme);
  onClick("show-help", () => help.showModal());
  help.addEventListener("close", () => viewer.takeKeyboard());
  connectChoices(viewer);
  connectEventMenu(viewer);

  // A button that kept the keyboard after a click would take the Enter that is meant for the view.
  document.addEventListener("click", ({ detail }) => {
    const { activeElement } = document;
    const wasClicked = detail > 0 && activeElement instanceof HTMLButtonElement;
    if (!help.open && (wasClicked || activeElement?.closest("[hidden]"))) viewer.takeKeyboard();
  });
  document.addEventListener("keydown", (event) => {
    const action = help.open ? undefined : actionOf(event, viewer, pageKeys);
    if (!action) return;
    event.preventDefault();
    action();
  });
}

/**
 * @param {string} id
 * @param {() => void} action
 */
function onClick(id, action) {
  byId(id).addEventListener("click", action);
}

/** @param {Viewer} viewer */
function connectChoices(viewer) {
  onClick("unzoom", () => viewer.zoomTo(viewer.tree().root));
  onClick("unfocus", () => viewer.unfocus());
  onClick("clear-range", () => viewer.go({ range: "", baseline: "" }));
  onClick("clear-baseline", () => viewer.go({ baseline: "" }));
  onClick("by-shares", () => viewer.go({ compare: "shares" }));
  onClick("by-amounts", () => viewer.go({ compare: "amounts" }));
  onClick("previous-match", () => viewer.stepToMatch(-1));
  onClick("next-match", () => viewer.stepToMatch(1));
  searchBox().addEventListener("input", () => viewer.searchFor(searchBox().value));
}

/** @param {Viewer} viewer */
function connectEventMenu(viewer) {
  const { about: { measures }, values } = viewer.recording;
  const menu = eventMenu();
  for (const { name, unit, firstStack, endStack } of measures) {
    const total = sumOver(values, { from: firstStack, to: endStack });
    menu.add(new Option(`${name} · ${amount(total, unit)}`, name));
  }
  menu.hidden = measures.length < 2;
  // The arrow keys go on through the events, but after a click they are for the view.
  let isByPointer = false;
  menu.addEventListener("pointerdown", () => (isByPointer = true));
  menu.addEventListener("keydown", () => (isByPointer = false));
  menu.addEventListener("change", () => {
    viewer.go({ event: menu.value });
    if (isByPointer) viewer.takeKeyboard();
  });
}

/**
 * @param {KeyboardEvent} event
 * @param {Viewer} viewer
 * @param {Actions} pageKeys
 */
function actionOf({ key, target, shiftKey, ctrlKey, metaKey, altKey }, viewer, pageKeys) {
  // The browser's own search cannot see into the canvas.
  if (ctrlKey || metaKey || altKey) return key === "f" && !altKey ? pageKeys["/"] : undefined;
  if (target === searchBox()) return searchKeys(viewer)[key];
  if (target === eventMenu()) {
    if (key === "Escape") return () => viewer.takeKeyboard();
    return key.length === 1 ? pageKeys[key] : undefined;
  }
  if (target === byId("heat")) return viewer.heatMap?.keys(shiftKey)[key] ?? pageKeys[key];
  const pressesButton = key === "Enter" && target instanceof HTMLButtonElement;
  if (pageKeys[key] || pressesButton || !viewer.tree().root.count) return pageKeys[key];
  return (viewer.isGraph ? graphKeys : tableKeys)(viewer)[key];
}

/**
 * @param {Viewer} viewer
 * @returns {Actions}
 */
function searchKeys(viewer) {
  const { graph } = viewer;
  const isDrawn = () =>
    graph.rows.flat().some(({ node }) => graph.search?.frameMatches[node.frame]);
  return {
    Enter: () => {
      viewer.takeKeyboard();
      if (viewer.isGraph && !isDrawn()) viewer.stepToMatch(1);
    },
    Escape: () => {
      viewer.searchFor("");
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
  const node = graph.current();
  return {
    ArrowLeft: () => graph.move({ right: -1 }),
    ArrowRight: () => graph.move({ right: 1 }),
    ArrowUp: () => graph.move({ up: 1 }),
    ArrowDown: () => graph.move({ up: -1 }),
    Enter: () => viewer.zoomTo(node),
    Backspace: () => viewer.zoomTo(graph.zoomed.parent ?? graph.zoomed),
    f: () => viewer.focusOn(node.frame),
    c: () => copyText(graph.tree.foldedPath(node)),
    n: () => viewer.stepToMatch(1),
    N: () => viewer.stepToMatch(-1),
  };
}

/**
 * @param {Viewer} viewer
 * @returns {Actions}
 */
function tableKeys({ table }) {
  return {
    ArrowUp: () => table.move(-1),
    ArrowDown: () => table.move(1),
    PageUp: () => table.move(-ROWS_IN_A_PAGE),
    PageDown: () => table.move(ROWS_IN_A_PAGE),
    Home: () => table.move(-Infinity),
    End: () => table.move(Infinity),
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

// The state of the page: which view is shown, of which function, with which search.

import { CallTree, NO_FRAME } from "./call_tree.js";
import { hideTooltip } from "./details.js";
import { byId } from "./dom.js";
import { Graph } from "./graph.js";
import { percent, share } from "./numbers.js";
import { Search } from "./search.js";
import { FunctionTable } from "./table.js";

/** @import { TreeNode } from "./call_tree.js" */
/** @import { Profile } from "./profile.js" */
/** @typedef {typeof VIEWS[number]} View */

export const VIEWS = /** @type {const} */ (["top-down", "bottom-up", "table"]);

export class Viewer {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    /** @type {View} */
    this.view = "top-down";
    this.focus = NO_FRAME;
    this.searchBox = /** @type {HTMLInputElement} */ (byId("search"));
    this.graph = new Graph(new CallTree(profile, false, NO_FRAME), (node, event) =>
      event.shiftKey ? this.focusOn(node.frame) : this.zoomTo(node));
    /** @type {FunctionTable | null} Made when it is first shown. */
    this.table = null;
  }

  /** @param {View} view */
  show(view) {
    const { graph, profile, focus } = this;
    const isEmpty = !profile.size(profile.total);
    this.view = view;
    for (const each of VIEWS) {
      byId(`view-${each}`).setAttribute("aria-pressed", String(each === view));
    }
    byId("empty").hidden = !isEmpty;
    byId("graph").hidden = isEmpty || view === "table";
    byId("functions").hidden = isEmpty || view !== "table";

    const isBottomUp = view === "bottom-up";
    if (view === "table") {
      hideTooltip();
      this.table ??= new FunctionTable(profile, (frame) => this.focusOn(frame));
      this.table.show(graph.search);
    } else if (graph.tree.isBottomUp === isBottomUp && graph.tree.focus === focus) {
      graph.show(graph.tree, graph.zoomed);
    } else {
      const tree = new CallTree(profile, isBottomUp, focus);
      graph.show(tree, tree.root);
    }
    this.updateControls();
    this.takeKeyboard();
  }

  takeKeyboard() {
    byId(this.view === "table" ? "functions" : "graph").focus({ preventScroll: true });
  }

  /** @param {TreeNode} node */
  zoomTo(node) {
    this.graph.show(this.graph.tree, node);
    this.updateControls();
  }

  /**
   * Starts the graph at a function, with all calls to it merged.
   * @param {number} frame or NO_FRAME, for the whole profile
   */
  focusOn(frame) {
    this.focus = frame;
    this.show(this.view === "table" ? "bottom-up" : this.view);
  }

  applySearch() {
    const { graph, searchBox } = this;
    try {
      graph.search = searchBox.value ? new Search(this.profile, searchBox.value) : null;
      searchBox.setCustomValidity("");
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      graph.search = null;
      searchBox.setCustomValidity(error.message);
    }
    if (this.view === "table") this.table?.show(graph.search);
    else graph.paint();
    this.updateControls();
  }

  clearSearch() {
    this.searchBox.value = "";
    this.applySearch();
  }

  /** Undoes the narrowest choice. */
  back() {
    const isGraph = this.view !== "table";
    if (isGraph && this.graph.zoomed.parent) this.zoomTo(this.graph.tree.root);
    else if (isGraph && this.focus !== NO_FRAME) this.focusOn(NO_FRAME);
    else this.clearSearch();
  }

  updateControls() {
    const { graph, focus } = this;
    const isGraph = this.view !== "table";
    byId("unzoom").hidden = !isGraph || !graph.zoomed.parent;
    byId("unfocus").hidden = !isGraph || focus === NO_FRAME;
    byId("unfocus").textContent =
      `${graph.tree.isBottomUp ? "Callers" : "Callees"} of ${graph.tree.nameOf(graph.tree.root)}`;
    byId("matched").textContent = this.describeMatches();
  }

  describeMatches() {
    const { profile } = this;
    const { search, tree, zoomed } = this.graph;
    if (!search) return this.searchBox.validity.valid ? "" : "Not a regular expression";
    if (!search.frameMatches.includes(1)) return "No match";
    const all = search.weigh(profile.values.keys());
    const matched = percent(profile.after(all));
    if (profile.about.isComparison) return `Matched ${percent(profile.before(all))} → ${matched}`;
    if (this.view === "table" || zoomed.count === profile.stackCount) return `Matched ${matched}`;
    const inView = share(search.weigh(tree.stacksOf(zoomed)).value, zoomed.value);
    return `Matched ${matched} (${percent(inView)} of this view)`;
  }
}

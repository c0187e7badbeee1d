// Shows what the reader has chosen. Every change goes through go(), and so into the address.

import { readAddress, writeAddress } from "./address.js";
import { CallTree, NO_FRAME } from "./call_tree.js";
import { showCaption } from "./caption.js";
import { byId } from "./dom.js";
import { Graph } from "./graph.js";
import { HeatMap } from "./heat_map.js";
import { boxOf } from "./layout.js";
import { MatchTour } from "./match_tour.js";
import { Memo } from "./memo.js";
import { Profile } from "./profile.js";
import { Search } from "./search.js";
import { Table } from "./table.js";
import { showToolbar } from "./toolbar.js";
import { hideTooltip } from "./tooltip.js";

/** @import { State } from "./address.js" */
/** @import { TreeNode } from "./call_tree.js" */
/** @import { Recording } from "./recording.js" */

export const VIEWS = ["top-down", "bottom-up", "table", "threads"];
/** A match that is stepped to gets at least this share of the graph's width. */
const READABLE_SHARE = 0.05;

export class Viewer {
  /** @param {Recording} recording */
  constructor(recording) {
    const { timeline } = recording;
    this.recording = recording;
    this.state = readAddress();
    this.memo = new Memo();
    this.searchError = "";
    /** @type {MatchTour | null} Once the reader steps through the matches. */
    this.tour = null;
    this.graph = new Graph(this.tree(), (node, event) =>
      (event.shiftKey ? this.focusOn(node.frame) : this.zoomTo(node)));
    this.table = new Table((frame) => this.focusOn(frame));
    this.heatMap = timeline && new HeatMap(timeline, this.profile(), (range, isBaseline) =>
      this.go({ [isBaseline ? "baseline" : "range"]: timeline.format(range) }));
    addEventListener("popstate", () => {
      this.state = readAddress();
      this.render();
    });
  }

  get view() {
    return VIEWS.includes(this.state.view) ? this.state.view : VIEWS[0];
  }

  get isGraph() {
    return this.view === "top-down" || this.view === "bottom-up";
  }

  /** Each of the two graphs keeps its own zoom. */
  get zoomField() {
    return this.view === "bottom-up" ? "callers" : "zoom";
  }

  profile() {
    const { recording, state: { event, range, baseline, compare } } = this;
    const { about: { measures, isAbsolute }, timeline } = recording;
    const measure = measures.find(({ name }) => name === event)
      ?? measures.find(({ firstStack, endStack }) => firstStack < endStack) ?? measures[0];
    return this.memo.get("profile", [measure, range, baseline, compare], () =>
      new Profile(recording, measure, {
        range: timeline?.parse(range) ?? null,
        baseline: timeline?.parse(baseline) ?? null,
        isAbsolute: compare ? compare === "amounts" : isAbsolute,
      }));
  }

  tree() {
    const profile = this.profile();
    const isBottomUp = this.view === "bottom-up";
    const focus = this.recording.frameOfKey.get(this.state.focus) ?? NO_FRAME;
    return this.memo.get("tree", [profile, isBottomUp, focus], () =>
      new CallTree(profile, isBottomUp, focus));
  }

  zoomed() {
    const tree = this.tree();
    const keys = this.isGraph ? this.state[this.zoomField] : [];
    return this.memo.get("zoomed", [tree, JSON.stringify(keys)], () => tree.find(keys));
  }

  search() {
    const pattern = this.state.search;
    return this.memo.get("search", [pattern], () => {
      this.searchError = "";
      try {
        return pattern ? new Search(this.recording, pattern) : null;
      } catch (error) {
        if (!(error instanceof SyntaxError)) throw error;
        this.searchError = error.message;
        return null;
      }
    });
  }

  /**
   * @param {Partial<State>} changes
   * @param {boolean} isNewStep whether Back returns to the state before
   */
  go(changes, isNewStep = true) {
    this.state = { ...this.state, ...changes };
    this.render();
    writeAddress(this.state, isNewStep);
  }

  render() {
    const { graph, isGraph } = this;
    const [profile, tree, search] = [this.profile(), this.tree(), this.search()];
    const isEmpty = !tree.root.count;
    if (this.tour?.tree !== tree || this.tour.search !== search) this.tour = null;
    hideTooltip();
    this.memo.get("caption", [profile], () => showCaption(profile));
    showToolbar(this);
    this.heatMap?.show(profile, search);
    byId("empty").hidden = !isEmpty;
    byId("empty").textContent = whyEmpty(tree);
    byId("graph").hidden = isEmpty || !isGraph;
    byId("functions").hidden = isEmpty || isGraph;
    graph.search = search;
    if (isEmpty) byId("status").replaceChildren();
    else if (isGraph) graph.show(tree, this.zoomed());
    else this.table.show(tree, this.view === "threads", search);
  }

  takeKeyboard() {
    byId(this.isGraph ? "graph" : "functions").focus({ preventScroll: true });
  }

  /** @param {string} view */
  show(view) {
    this.go({ view: view === VIEWS[0] ? "" : view });
    this.takeKeyboard();
  }

  /** @param {TreeNode} node */
  zoomTo(node, isNewStep = true) {
    this.go({ [this.zoomField]: this.tree().keysOf(node) }, isNewStep);
  }

  /**
   * Starts the graph at a function, with all calls to it merged. From a table, opens the graph.
   * @param {number} frame or NO_FRAME, which does nothing
   */
  focusOn(frame) {
    if (frame === NO_FRAME) return;
    const { key, classIndex } = this.recording.frames[frame];
    const hasCallers = this.view === "table" && classIndex !== this.recording.about.labelClass;
    const opened = hasCallers ? "bottom-up" : "";
    this.go({ view: this.isGraph ? this.state.view : opened, focus: key, zoom: [], callers: [] });
    this.takeKeyboard();
  }

  unfocus() {
    this.go({ focus: "", zoom: [], callers: [] });
  }

  /**
   * Typing on is one step in the history.
   * @param {string} search
   */
  searchFor(search) {
    this.go({ search }, !search || !this.state.search);
  }

  /**
   * Selects the next match (1) or the one before (-1), and zooms until it can be read.
   * @param {number} direction
   */
  stepToMatch(direction) {
    const { graph } = this;
    const [tree, search] = [this.tree(), this.search()];
    if (!search || !tree.root.count) return;
    const isFirst = !this.tour;
    const match = (this.tour ??= new MatchTour(tree, search)).step(direction);
    if (match && (boxOf(graph.rows, match)?.width ?? 0) < READABLE_SHARE * graph.width) {
      const widest = tree.profile.size(match) / READABLE_SHARE;
      this.zoomTo(match.path().find((node) => tree.profile.size(node) <= widest) ?? match, isFirst);
    }
    if (match) graph.reveal(match);
    showToolbar(this);
  }

  /** Undoes the narrowest choice. */
  undo() {
    const { focus, search, baseline } = this.state;
    if (this.zoomed().parent) this.zoomTo(this.tree().root);
    else if (focus) this.unfocus();
    else if (search) this.searchFor("");
    else this.go(baseline ? { baseline: "" } : { range: "" });
  }
}

/** @param {CallTree} tree */
function whyEmpty(tree) {
  const { profile, recording } = tree;
  if (profile.stacks.length) return `No stack here has ${tree.nameOf(tree.root)}.`;
  if (profile.range) return "This range has no samples.";
  return `This ${recording.about.stackCount ? "event" : "profile"} has no samples.`;
}

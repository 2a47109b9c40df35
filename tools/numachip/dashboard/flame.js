// SPDX-License-Identifier: GPL-2.0
// A flame graph, with the outermost function at the top. A frame is as wide as its share.

import { element, make, patch, setAbsent } from "./dom.js";
import { UNITS, valueText } from "./format.js";
import { ANY, NOTHING_SELECTED, eachSelected } from "./weights.js";

/** @typedef {{node: number, depth: number, left: number, width: number}} Frame its place in shares of the width */

/** A narrower frame is left out until the graph is zoomed. */
const MIN_WIDTH = 0.003;
const MAX_FRAMES = 2500;
/** The parent of the outermost nodes, which stands for all. */
const ROOT = -1;

/**
 * @param {string} name
 * @returns {number} a warm one, which is the same wherever that function is
 */
function hueOf(name) {
  return 8 + ([...name.slice(0, 32)].reduce((hash, letter) => (31 * hash + letter.charCodeAt(0)) % 1009, 0) % 44);
}

export class Flame {
  /** @type {Frame[]} */
  #frames = [];
  #cursor = ROOT;
  /** @type {(node: number) => string} */
  #describe = () => "";
  /** @type {number[]} */
  #nodes = [];

  /** @param {import("./view.js").Actions} actions */
  constructor(actions) {
    this.actions = actions;
    /** @type {HTMLElement} */
    this.section = element("flame");
    this.surface = make("div", { class: "flames", tabindex: 0, role: "application", "aria-label": "Flame graph. The arrow keys move, and Enter zooms." });
    this.readout = make("div", { class: "readout" });
    this.legend = make("p", { class: "legend" });
    this.section.append(make("p", { class: "absent" }), make("div", { class: "body" }, make("div", { class: "scroller" }, this.surface), this.readout, this.legend));

    const nodeAt = (/** @type {Event} */ { target }) => Number(/** @type {HTMLElement} */ (target).dataset.node ?? NaN);
    this.surface.onpointermove = (event) => Number.isNaN(nodeAt(event)) || this.#moveTo(nodeAt(event), false);
    this.surface.onclick = (event) => Number.isNaN(nodeAt(event)) || this.#zoom(nodeAt(event));
    this.surface.onkeydown = (event) => this.#press(event);
    element("weight").onchange = () => actions.change({ weight: element("weight").value });
    element("search").oninput = () => actions.change({ search: element("search").value });
  }

  /** @param {string} reason */
  setAbsent(reason) {
    element("weight").hidden = element("search").hidden = Boolean(reason);
    return setAbsent(this.section, reason);
  }

  /** @param {number} node */
  #zoom(node) {
    this.#cursor = node;
    this.actions.change({ frame: node === ROOT ? "" : String(node) });
  }

  /**
   * @param {number} node
   * @param {boolean} isByKey
   */
  #moveTo(node, isByKey) {
    this.#cursor = node;
    this.surface.querySelector(".here")?.classList.remove("here");
    const frame = this.surface.querySelector(`[data-node="${node}"]`);
    frame?.classList.add("here");
    this.readout.setAttribute("aria-live", isByKey ? "polite" : "off");
    patch(this.readout, [this.#describe(node)]);
    if (isByKey) frame?.scrollIntoView({ block: "nearest" });
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const here = this.#frames.find(({ node }) => node === this.#cursor) ?? this.#frames[0];
    if (!here || event.ctrlKey || event.altKey || event.metaKey) return;
    const row = this.#frames.filter(({ depth }) => depth === here.depth);
    const children = this.#frames.filter(({ node }) => node !== ROOT && this.#nodes[2 * node] === here.node);
    /** @type {Record<string, number | undefined>} */
    const targets = {
      ArrowLeft: row[row.indexOf(here) - 1]?.node,
      ArrowRight: row[row.indexOf(here) + 1]?.node,
      ArrowUp: this.#nodes[2 * here.node],
      ArrowDown: children[0]?.node,
      Enter: here.node,
    };
    if (!Object.hasOwn(targets, event.key)) return;
    event.preventDefault();
    if (event.key === "Enter") this.#zoom(here.node);
    else this.#moveTo(targets[event.key] ?? here.node, true);
  }

  /**
   * The widest child comes first. The callers of the frame that is zoomed to have the whole width.
   * @param {(node: number) => number} totalOf
   * @param {number} top
   * @returns {Frame[]} row by row
   */
  #layOut(totalOf, top) {
    const [nodes, whole] = [this.#nodes, totalOf(top)];
    /** @type {number[][]} by the parent plus one */
    const children = [];
    for (let node = 0; node < nodes.length / 2; node++) {
      if (totalOf(node) >= MIN_WIDTH * whole) (children[nodes[2 * node] + 1] ??= []).push(node);
    }
    const path = [top];
    while (path.at(-1) !== ROOT) path.push(nodes[2 * Number(path.at(-1))]);
    const frames = path.reverse().slice(-MAX_FRAMES / 2).map((node, depth) => ({ node, depth, left: 0, width: 1 }));
    for (let i = frames.length - 1; i < frames.length && frames.length < MAX_FRAMES; i++) {
      let { left } = frames[i];
      for (const node of children[frames[i].node + 1]?.sort((a, b) => totalOf(b) - totalOf(a)) ?? []) {
        frames.push({ node, depth: frames[i].depth + 1, left, width: totalOf(node) / whole });
        left += totalOf(node) / whole;
      }
    }
    return frames;
  }

  /**
   * @param {import("./picture.js").Scene} scene
   * @param {import("./weights.js").Stacks} stacks
   */
  show(scene, stacks) {
    const [{ nodes, names }, { view }] = [stacks, scene];
    const byTime = view.weight ? view.weight === "cpu" : !stacks.misses.length;
    // By the node plus one: all below it, and how much of that is under a frame that matches the search.
    const [totals, found] = [0, 0].map(() => new Float64Array(nodes.length / 2 + 1));
    const matches = names.map((name) => Boolean(view.search) && String(name).toLowerCase().includes(view.search.toLowerCase()));
    let isInferred = false;
    eachSelected(scene, stacks.run, byTime ? stacks.cpu_time : stacks.misses, ({ key, amount, home }) => {
      totals[key + 1] += amount;
      isInferred ||= !byTime && home === ANY;
    });
    for (let node = nodes.length / 2 - 1; node >= 0; node--) {
      totals[nodes[2 * node] + 1] += totals[node + 1];
      found[nodes[2 * node] + 1] += matches[nodes[2 * node + 1]] ? totals[node + 1] : found[node + 1];
    }

    const totalOf = (/** @type {number} */ node) => totals[node + 1];
    const nameOf = (/** @type {number} */ node) => (node === ROOT ? "all" : names[nodes[2 * node + 1]] ?? "?");
    const shareText = (/** @type {number} */ amount) => valueText((100 * amount) / totals[0], UNITS.percent);
    this.#nodes = nodes;
    this.#describe = (node) => (!totals[0] ? "" : `${nameOf(node)}: ${byTime ? `${totalOf(node).toFixed(3)} s` : `${Math.round(totalOf(node))} misses`}, ${shareText(totalOf(node))}`);
    this.#frames = totals[0] ? this.#layOut(totalOf, view.frame && totalOf(Number(view.frame)) > 0 ? Number(view.frame) : ROOT) : [];

    element("weight").value = byTime ? "cpu" : "misses";
    if (element("search").value !== view.search) element("search").value = view.search;
    this.surface.style.setProperty("--rows", String((this.#frames.at(-1)?.depth ?? 0) + 1));
    patch(this.surface, this.#frames.map(({ node, depth, left, width }) => make("div", {
      "data-node": node,
      class: matches[nodes[2 * node + 1]] ? "match" : undefined,
      title: this.#describe(node),
      style: `--row: ${depth}; --hue: ${hueOf(nameOf(node))}; left: ${100 * left}%; width: ${100 * width}%`,
    }, width > 0.02 && nameOf(node))));
    patch(this.legend, [
      !totals[0] && NOTHING_SELECTED,
      totals[0] > 0 && view.search && `${shareText(found[0])} lies in frames that match. `,
      totals[0] > 0 && "A click zooms to a frame. ",
      isInferred && "Without samples of ops, the misses are shared out by timing, which may be wrong.",
    ]);
    this.#moveTo(this.#frames.some(({ node }) => node === this.#cursor) ? this.#cursor : ROOT, false);
  }
}

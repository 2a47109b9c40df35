// SPDX-License-Identifier: GPL-2.0
// Which charts there are, and what each one shows.

import { Bars } from "./bars.js";
import { breathe, element, make, patch } from "./dom.js";
import { NO_LONGER_KEPT, UNITS, titleOf, unitOf, valueText } from "./format.js";
import { HeatMap } from "./heatmap.js";
import { showLanes } from "./lanes.js";
import { Lines } from "./lines.js";
import { HIT, HIT_RATIO, INTERFERENCE, MISS, PROBES, REQUESTS, causesAt, isLive, valueAt } from "./steps.js";
import { sumText } from "./table.js";

/** @typedef {import("./picture.js").Scene} Scene */
/** @typedef {import("./steps.js").Column} Column */

const WAYS = ["in", "out"];

/**
 * @param {Column[]} columns
 * @param {string[]} events
 * @returns {string} empty if they are all there
 */
function whyLacking(columns, events) {
  const hasAll = events.every((event) => columns.some(({ name }) => name === event));
  return hasAll ? "" : `This needs ${events.join(" and ")}, which stat and serve count with -M overview.`;
}

/**
 * @param {Scene} scene
 * @returns {string} empty if there is something to draw over time
 */
function whyNoCourse({ outline, steps }) {
  if (!isLive(outline) && outline.runs.every(({ whole }) => whole.intervals < 2)) {
    return "Each run is one interval. To see its course, record with -I, as in: numachip stat -I 100 --json";
  }
  if (steps.length) return "";
  return isLive(outline) && !outline.intervals ? "The daemon's first interval has not ended yet." : "Nothing is kept of this time.";
}

/**
 * @param {Scene} scene
 * @param {Column} column
 */
function showMenu({ columns, catalog }, column) {
  const options = (/** @type {boolean} */ areEvents) =>
    columns.filter(({ is_event }) => is_event === areEvents).map((other) => make("option", { value: other.name }, titleOf(other)));
  const { summary, description } = catalog[column.name] ?? {};
  patch(element("metric"), [make("optgroup", { label: "Metrics" }, ...options(false)), make("optgroup", { label: "Events a second" }, ...options(true))]);
  if (element("metric").value !== column.name) element("metric").value = column.name;
  element("meaning").hidden = !summary;
  patch(element("meaning"), [make("summary", {}, summary), make("p", {}, make("code", {}, column.name), `: ${description ?? summary}`)]);
}

export class Charts {
  #turn = 0;

  /** @param {import("./view.js").Actions} actions */
  constructor(actions) {
    this.actions = actions;
    this.heat = new HeatMap("heat", actions);
    this.value = new Lines("value", actions);
    this.hits = new Lines("hits", actions);
    this.rates = new Lines("rates", actions);
    this.hitsByChip = new Bars("hits-by-chip", actions, UNITS.percent);
    this.requests = new Bars("requests", actions, UNITS.count);
    this.probes = new Bars("probes", actions, UNITS.count);
    this.lanes = make("div", { id: "lanes" });
    this.heat.body.append(this.lanes);
  }

  /**
   * @param {Scene} scene
   * @param {Column} column
   * @returns {(() => void)[]}
   */
  #overTime(scene, column) {
    const { heat, value, hits, rates } = this;
    const { columns, latest } = scene;
    const noCourse = whyNoCourse(scene);
    const accesses = (/** @type {number} */ chip) => {
      const count = valueAt(latest, "counts", HIT, chip) + valueAt(latest, "counts", MISS, chip);
      return `: ${valueText(causesAt(latest, chip) & INTERFERENCE.bit ? NaN : count, UNITS.count)} accesses`;
    };
    const remarks = { of: accesses, caption: "in the latest interval" };
    return [
      () => {
        showMenu(scene, column);
        if (!heat.setAbsent(noCourse)) return;
        heat.show(scene, column);
        const { x, w } = heat.graph.getArea();
        this.lanes.style.margin = `0 ${heat.plot.clientWidth - x - w}px 0 ${x}px`;
        showLanes(this.lanes, scene, this.actions);
      },
      () => {
        value.section.hidden = column.name === HIT_RATIO || Boolean(noCourse);
        patch(/** @type {Element} */ (value.section.firstElementChild), [titleOf(column)]);
        if (!value.section.hidden && value.setAbsent("")) value.show(scene, [{ name: column.name, label: "" }], unitOf(column));
      },
      () => hits.setAbsent(whyLacking(columns, [HIT, MISS]) || noCourse) && hits.show(scene, [{ name: HIT_RATIO, label: "" }], UNITS.percent, remarks),
      () => rates.setAbsent(whyLacking(columns, REQUESTS) || noCourse) && rates.show(scene, REQUESTS.map((name, i) => ({ name, label: WAYS[i] })), UNITS.rate),
    ];
  }

  /**
   * @param {Scene} scene
   * @returns {(() => void)[]}
   */
  #byChip(scene) {
    const { outline, run, latest, sum } = scene;
    const show = (/** @type {Bars} */ chart, /** @type {string[]} */ events, /** @type {import("./bars.js").Bar[]} */ bars) => () =>
      chart.setAbsent(whyLacking(outline.runs[run].columns, events) || (sum ? "" : whyNoCourse(scene) || NO_LONGER_KEPT)) &&
      chart.show(scene, bars, sumText(scene));
    const totals = (/** @type {string[]} */ events) =>
      events.map((name, i) => ({ label: WAYS[i], valueOf: (/** @type {number} */ chip) => valueAt(sum, "counts", name, chip) }));
    return [
      show(this.hitsByChip, [HIT, MISS], [
        { label: "latest", valueOf: (chip) => valueAt(latest, "last", HIT_RATIO, chip) },
        { label: "average", valueOf: (chip) => valueAt(sum, "mean", HIT_RATIO, chip) },
      ]),
      show(this.requests, REQUESTS, totals(REQUESTS)),
      show(this.probes, PROBES, totals(PROBES)),
    ];
  }

  /**
   * One chart at a time, so that the page answers in between. A newer scene ends this one's turn.
   * @param {Scene} scene
   * @param {Column} column
   */
  async show(scene, column) {
    const turn = ++this.#turn;
    for (const draw of [...this.#overTime(scene, column), ...this.#byChip(scene)]) {
      if (turn !== this.#turn) return;
      draw();
      if (scene.chips.length > 16) await breathe();
    }
  }
}

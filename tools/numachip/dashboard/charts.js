// SPDX-License-Identifier: GPL-2.0
// Which charts there are, and what each one shows.

import { Bars } from "./bars.js";
import { breathe, element, make, patch } from "./dom.js";
import { NO_LONGER_KEPT, UNITS, spanText, titleOf, unitOf, valueText } from "./format.js";
import { HeatMap } from "./heatmap.js";
import { INTERFERENCE, causesAt, isLive, valueAt } from "./intervals.js";
import { showLanes } from "./lanes.js";
import { Lines } from "./lines.js";
import { chosenColumn } from "./picture.js";
import { evaluate } from "./sums.js";
import { sumText } from "./table.js";

/** @typedef {import("./picture.js").Scene} Scene */
/** @typedef {import("./intervals.js").Column} Column */

const WAYS = ["in", "out"];

/**
 * @param {unknown[]} needed
 * @param {string} what
 * @returns {string} empty if they are all there
 */
function whyLacking(needed, what) {
  return needed.every(Boolean) ? "" : `This needs counts of ${what}, which stat and serve have with -M overview.`;
}

/**
 * @param {import("./intervals.js").Interval | undefined} interval
 * @param {import("./intervals.js").Roles[string]} role
 * @param {number} chip
 * @returns {number}
 */
function roleCount(interval, role, chip) {
  return evaluate(role?.formula, (event) => valueAt(interval, "counts", event, chip), NaN);
}

/**
 * @param {Scene} scene
 * @returns {string} empty if there is something to draw over time
 */
function whyNoIntervals({ outline, intervals }) {
  if (!isLive(outline) && outline.runs.every(({ whole }) => whole.intervals < 2)) {
    return "Each run is one interval. To see it over time, record with -I, as in: numachip stat -I 100 --json";
  }
  if (intervals.length) return "";
  return isLive(outline) && !outline.intervals ? "The daemon's first interval has not ended yet." : "Nothing is kept of this time.";
}

/**
 * @param {Scene} scene
 * @param {Column} column
 */
function showMenu({ outline, columns, catalog, view }, column) {
  const options = (/** @type {boolean} */ areEvents) =>
    columns.filter(({ is_event }) => is_event === areEvents).map((other) => make("option", { value: other.name }, titleOf(other)));
  const { summary, description } = catalog[column.name] ?? {};
  patch(element("metric"), [make("optgroup", { label: "Metrics" }, ...options(false)), make("optgroup", { label: "Events a second" }, ...options(true))]);
  const chosen = chosenColumn(outline, view.value)?.name;
  if (element("metric").value !== chosen) element("metric").value = chosen;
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
    const { outline, roles, latest } = scene;
    const noIntervals = whyNoIntervals(scene);
    const ratio = roles.hit_ratio?.column ?? "";
    const requests = WAYS.map((label) => ({ name: roles[`requests_${label}`]?.column ?? "", label }));
    const accesses = (/** @type {number} */ chip) => {
      const count = roleCount(latest, roles.hits, chip) + roleCount(latest, roles.misses, chip);
      return `: ${valueText(causesAt(latest, chip) & INTERFERENCE.bit ? NaN : count, UNITS.count)} accesses`;
    };
    const remarks = { of: accesses, caption: latest ? `from ${spanText(outline.runs, latest.start, latest.end)}` : "" };
    return [
      () => {
        showMenu(scene, column);
        if (!heat.setAbsent(noIntervals)) return;
        heat.show(scene, column);
        const { x, w } = heat.graph.getArea();
        this.lanes.style.margin = `0 ${heat.plot.clientWidth - x - w}px 0 ${x}px`;
        showLanes(this.lanes, scene, this.actions);
      },
      () => {
        value.section.hidden = column.name === ratio || Boolean(noIntervals);
        patch(/** @type {Element} */ (value.section.firstElementChild), [titleOf(column)]);
        if (!value.section.hidden && value.setAbsent("")) value.show(scene, [{ name: column.name, label: "" }], unitOf(column));
      },
      () => hits.setAbsent(whyLacking([ratio], "hits and misses") || noIntervals) && hits.show(scene, [{ name: ratio, label: "" }], UNITS.percent, remarks),
      () => rates.setAbsent(whyLacking(requests.map(({ name }) => name), "requests") || noIntervals) && rates.show(scene, requests, UNITS.rate),
    ];
  }

  /**
   * @param {Scene} scene
   * @returns {(() => void)[]}
   */
  #byChip(scene) {
    const { roles, latest, sum } = scene;
    const ratio = roles.hit_ratio?.column ?? "";
    const show = (/** @type {Bars} */ chart, /** @type {string} */ lack, /** @type {import("./bars.js").Bar[]} */ bars) => () =>
      chart.setAbsent(lack || (sum ? "" : whyNoIntervals(scene) || NO_LONGER_KEPT)) && chart.show(scene, bars, sumText(scene));
    const showTotals = (/** @type {"requests" | "probes"} */ what) => show(this[what], whyLacking(WAYS.map((way) => roles[`${what}_${way}`]), what),
      WAYS.map((label) => ({ label, valueOf: (chip) => roleCount(sum, roles[`${what}_${label}`], chip) })));
    return [
      show(this.hitsByChip, whyLacking([ratio], "hits and misses"), [
        { label: "latest", valueOf: (chip) => valueAt(latest, "last", ratio, chip) },
        { label: "average", valueOf: (chip) => valueAt(sum, "mean", ratio, chip) },
      ]),
      showTotals("requests"),
      showTotals("probes"),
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

// SPDX-License-Identifier: GPL-2.0
// One value for every chip over time. Bright is worse, and a pixel keeps the worst that falls on it.

import { chipTicker } from "./chart.js";
import { make, patch, swatch } from "./dom.js";
import { UNITS, unitOf, valueText } from "./format.js";
import { CAUSES, MULTIPLEXED, causesAt, placeOf, valueAt, worstOf } from "./intervals.js";
import { TimeChart } from "./timechart.js";

/** @typedef {{left: number, right: number, shades: number[], causes: number[]}} Strip by row; -1 is no shade */

const VIRIDIS = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
/** One pixel is too little to be seen. */
const NARROWEST_PIXELS = 3;

/**
 * @param {number} share from 0 to 1
 * @returns {string}
 */
export function ramp(share) {
  const place = Math.min(Math.max(share, 0), 1) * (VIRIDIS.length - 1);
  const low = Math.min(Math.floor(place), VIRIDIS.length - 2);
  return `rgb(${VIRIDIS[low].map((c, i) => Math.round(c + (VIRIDIS[low + 1][i] - c) * (place - low)))})`;
}

const SHADES = Array.from({ length: 256 }, (_, shade) => ramp(shade / 255));

export class HeatMap extends TimeChart {
  #name = "";
  #unit = UNITS.count;
  #lowIsBad = false;
  #scale = [0, 1];

  /**
   * @param {string} id
   * @param {import("./view.js").Actions} actions
   */
  constructor(id, actions) {
    super(id, actions, { drawGrid: false, plotter: () => {} });
  }

  get rows() {
    return this.scene.chips.length;
  }

  /** @type {TimeChart["describe"]} */
  describe({ x, row }) {
    const [interval, chip] = [this.intervalAt(x), this.scene.chips[row]];
    if (!interval) return null;
    const idle = this.#isIdle(interval, chip, this.#worstOf(interval)[row]) ? ", idle" : "";
    return { text: `chip ${chip} ${this.intervalText(interval, chip, this.#name, this.#unit)}${idle}`, chip, x: (interval.start + interval.end) / 2, y: row };
  }

  /**
   * @param {import("./intervals.js").Interval} interval
   * @returns {number[]} each row's worst value
   */
  #worstOf(interval) {
    const values = worstOf(interval, this.#name, this.#lowIsBad);
    return this.scene.chips.map((chip) => values[placeOf(interval, chip)] ?? NaN);
  }

  /**
   * @param {import("./intervals.js").Interval} interval
   * @param {number} chip
   * @param {number} worst
   * @returns {boolean} whether it has values, but none of enough traffic to be judged by
   */
  #isIdle(interval, chip, worst) {
    return Number.isNaN(worst) && !Number.isNaN(valueAt(interval, "low", this.#name, chip));
  }

  /** @returns {Strip[]} */
  #strips() {
    const [lowest, highest] = this.#scale;
    /** @type {Strip[]} */
    const strips = [];
    for (const interval of this.scene.intervals) {
      const [left, right] = this.edgesOf(interval);
      let strip = strips.at(-1);
      if (!strip || strip.right - strip.left >= NARROWEST_PIXELS || left > strip.right) {
        strips.push((strip = { left, right, shades: this.scene.chips.map(() => -1), causes: this.scene.chips.map(() => 0) }));
      }
      const { shades, causes } = strip;
      strip.right = right;
      this.#worstOf(interval).forEach((value, row) => {
        const share = (this.#lowIsBad ? highest - value : value - lowest) / (highest - lowest || 1);
        if (!Number.isNaN(share)) shades[row] = Math.max(shades[row], Math.round(255 * share));
        else if (this.#isIdle(interval, this.scene.chips[row], value)) shades[row] = Math.max(shades[row], 0);
        causes[row] |= causesAt(interval, this.scene.chips[row]);
      });
    }
    return strips;
  }

  /** @param {CanvasRenderingContext2D} canvas */
  #paint(canvas) {
    const tops = [...this.scene.chips, 0].map((_, row) => Math.round(this.graph.toDomYCoord(row - 0.5)));
    const { x, w } = this.graph.getArea();
    for (const strip of this.#strips()) {
      const width = Math.max(strip.right - strip.left, 1);
      const left = Math.min(strip.left, x + w - width);
      strip.shades.forEach((shade, row) => {
        const [top, height] = [tops[row], Math.max(tops[row + 1] - tops[row] - Number(tops[1] - tops[0] > 12), 1)];
        const cause = CAUSES.find(({ bit }) => strip.causes[row] & bit);
        if (shade >= 0) {
          canvas.fillStyle = SHADES[shade];
          canvas.fillRect(left, top, width, height);
        }
        // An estimate is still worth seeing, and so is what shares a strip with an interval that is not exact.
        if (cause) {
          canvas.fillStyle = cause.color;
          canvas.fillRect(left, top, width, shade < 0 ? height : Math.ceil(height / (cause === MULTIPLEXED ? 4 : 2)));
        }
      });
    }
    this.paintRuns(canvas);
  }

  #showLegend() {
    const [lowest, highest] = this.#scale.map((value) => valueText(this.#unit.factor * value, this.#unit));
    const { intervals, chips } = this.scene;
    const causes = CAUSES.filter(({ bit }) => intervals.some((interval) => chips.some((chip) => causesAt(interval, chip) & bit)));
    const remark = this.scene.catalog[this.#name]?.ratio_of ? "A chip with next to no traffic is idle, and dark." : "Bright is the worst in view, and need not be a problem.";
    patch(this.legend, [
      make("span", {}, lowest),
      make("span", { class: "ramp", style: `background: linear-gradient(to ${this.#lowIsBad ? "left" : "right"}, ${[0, 0.25, 0.5, 0.75, 1].map(ramp)})` }),
      make("span", {}, highest),
      ...causes.map(({ name, color }) => make("span", {}, swatch(color), name)),
      make("span", {}, `A row for each chip, with its ${this.#lowIsBad ? "lowest" : "highest"} values. ${remark} Blank is n/a.`),
    ]);
  }

  /**
   * @param {import("./picture.js").Scene} scene
   * @param {import("./intervals.js").Column} column
   */
  show(scene, column) {
    const { chips, intervals, range, catalog } = scene;
    this.scene = scene;
    this.#name = column.name;
    this.#unit = unitOf(column);
    this.#lowIsBad = Boolean(catalog[column.name]?.higher_is_better);

    // A ratio that is good throughout must not be stretched until its least good looks bad.
    let [lowest, highest] = [0, this.#unit.name === "%" ? 100 / this.#unit.factor : 0];
    for (const interval of intervals) {
      for (const value of this.#worstOf(interval).filter(Number.isFinite)) [lowest, highest] = [Math.min(lowest, value), Math.max(highest, value)];
    }
    this.#scale = [lowest, highest];
    this.#showLegend();

    this.plot.style.height = `${Math.min(Math.max(4 * chips.length, Math.min(28 * chips.length, 180)), 640) + 24}px`;
    this.drawOverTime({
      file: range.map((time) => [time, null]),
      underlayCallback: (/** @type {CanvasRenderingContext2D} */ canvas) => this.#paint(canvas),
    }, { valueRange: [chips.length - 0.5, -0.5], ticker: chipTicker(chips, 22) });
  }
}

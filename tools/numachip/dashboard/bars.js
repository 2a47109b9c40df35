// SPDX-License-Identifier: GPL-2.0
// Two bars for each chip.

import { Chart, chipTicker, escaped, legendButton } from "./chart.js";
import { make, patch, swatch } from "./dom.js";
import { exactText, valueText } from "./format.js";
import { CAUSES, causesAt, causesText } from "./intervals.js";

/** @typedef {{label: string, valueOf: (chip: number) => number}} Bar */

/** These are no chip's. */
const BAR_COLORS = ["#3d5a98", "#93b2dd"];

/** @param {any} event what dygraphs gives a plotter */
function plotBars(event) {
  if (event.seriesIndex !== 0) return;
  const { dygraph: graph, drawingContext: canvas, allSeriesPoints: sets } = event;
  const width = Math.min((0.8 * (graph.toDomXCoord(1) - graph.toDomXCoord(0))) / sets.length, 60);

  sets.forEach((/** @type {any[]} */ points, /** @type {number} */ i) => {
    for (const point of points.filter(({ yval }) => typeof yval === "number")) {
      const x = graph.toDomXCoord(point.xval) + (i - sets.length / 2) * width;
      const y = graph.toDomYCoord(point.yval);
      canvas.fillStyle = BAR_COLORS[Number(point.name)];
      canvas.fillRect(x, y, width, graph.toDomYCoord(0) - y);
    }
  });
}

export class Bars extends Chart {
  /** @type {Bar[]} */
  #shown = [];

  /**
   * @param {string} id
   * @param {import("./view.js").Actions} actions
   * @param {import("./format.js").Unit} unit
   */
  constructor(id, actions, unit) {
    super(id, actions, { plotter: plotBars });
    this.unit = unit;
  }

  get stops() {
    return this.scene.chips.map((_, x) => x);
  }

  /** @type {Chart["describe"]} */
  describe({ x }) {
    const chip = this.scene.chips[Math.round(x)];
    if (chip === undefined) return null;
    const values = this.#shown.map(({ valueOf }) => this.unit.factor * valueOf(chip));
    const texts = values.map((value, i) => `${this.#shown[i].label} ${(this.unit.takesPrefix ? exactText : valueText)(value, this.unit)}`);
    const causes = causesText(causesAt(this.scene.sum, chip));
    return { text: `chip ${chip}: ${texts.join(", ")}${causes && ` (${causes})`}`, chip, x: Math.round(x), y: Math.max(0, ...values.filter(Number.isFinite)) };
  }

  /** @type {Chart["narrow"]} */
  narrow(from, to) {
    this.actions.change({ chips: this.scene.chips.slice(Math.max(Math.round(from), 0), Math.round(to) + 1) });
  }

  /** @type {Chart["zoomAbout"]} */
  zoomAbout(x, factor) {
    const { allChips, chips } = this.scene;
    const count = Math.ceil(factor * chips.length);
    const first = Math.max(Math.min(allChips.indexOf(chips[x]) - (count >> 1), allChips.length - count), 0);
    this.actions.change({ chips: count < allChips.length ? allChips.slice(first, first + count) : [] });
  }

  /** @param {CanvasRenderingContext2D} canvas */
  #paintCauses(canvas) {
    this.scene.chips.forEach((chip, x) => {
      const [left, right] = [x - 0.4, x + 0.4].map((place) => this.graph.toDomXCoord(place));
      canvas.fillStyle = CAUSES.find(({ bit }) => causesAt(this.scene.sum, chip) & bit)?.color ?? "transparent";
      canvas.fillRect(left, this.graph.getArea().y, right - left, 3);
    });
  }

  /**
   * @param {import("./picture.js").Scene} scene
   * @param {Bar[]} bars
   * @param {string} caption
   */
  show(scene, bars, caption) {
    this.scene = scene;
    const { chips } = scene;
    const visibility = bars.map(({ label }) => this.shows(label));
    const edge = bars.map(() => null);
    const heights = (/** @type {number} */ chip) => bars.map(({ valueOf }) => this.unit.factor * valueOf(chip)).map((value) => (Number.isFinite(value) ? value : null));
    this.#shown = bars.filter((_, i) => visibility[i]);
    patch(this.legend, [
      ...bars.map(({ label }, i) => legendButton(label, BAR_COLORS[i], visibility[i], () => this.toggle(label))),
      make("span", {}, caption),
      ...CAUSES.map(({ bit, name, color }) =>
        chips.some((chip) => causesAt(scene.sum, chip) & bit) && make("span", {}, swatch(color), name)),
    ]);
    this.draw({
      file: [[-0.5, ...edge], ...chips.map((chip, x) => [x, ...heights(chip)]), [chips.length - 0.5, ...edge]],
      labels: ["x", ...bars.map((_, i) => String(i))],
      visibility,
      underlayCallback: (/** @type {CanvasRenderingContext2D} */ canvas) => this.#paintCauses(canvas),
      axes: {
        x: { ticker: chipTicker(chips, 36), drawGrid: false },
        y: { axisLabelFormatter: (/** @type {number} */ value) => escaped(valueText(value, this.unit)) },
      },
    });
  }
}

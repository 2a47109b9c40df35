// SPDX-License-Identifier: GPL-2.0
// Each chip's values as lines over time.

import { escaped, legendButton } from "./chart.js";
import { make, patch } from "./dom.js";
import { valueText } from "./format.js";
import { PALETTE } from "./picture.js";
import { CAUSES, SLACK, causesAt, columnOf, placeOf, valueAt } from "./steps.js";
import { TimeChart } from "./timechart.js";

/** @typedef {import("./format.js").Unit} Unit */
/** @typedef {import("./picture.js").Scene} Scene */
/** @typedef {import("./steps.js").Step} Step */
/** @typedef {{of: (chip: number) => string, caption: string}} Remarks what follows each chip's name in the legend, and all of them */
/** @typedef {{name: string, label: string}} Line a column, and what it is called if there are two */

const DASHES = "repeating-linear-gradient(90deg, currentColor 0 3px, transparent 3px 6px)";

export class Lines extends TimeChart {
  /** @type {(Line & {chip: number, isDashed: boolean})[]} */
  #series = [];
  /** @type {Unit} */
  #unit = { factor: 1, name: "", takesPrefix: false };

  /**
   * @param {string} id
   * @param {import("./view.js").Actions} actions
   */
  constructor(id, actions) {
    super(id, actions, {});
  }

  get rows() {
    return this.#series.length;
  }

  /** @type {TimeChart["rowAt"]} */
  rowAt(time, y) {
    const step = this.stepAt(time);
    const distances = this.#series.map(({ name, chip }) => {
      const [low, high] = [valueAt(step, "low", name, chip), valueAt(step, "high", name, chip)].map((value) => this.#unit.factor * value);
      return Number.isNaN(low) ? Infinity : Math.max(low - y, y - high, 0);
    });
    return Math.max(distances.indexOf(Math.min(...distances)), 0);
  }

  /** @type {TimeChart["describe"]} */
  describe({ x, row }) {
    const [step, { chip, name, label }] = [this.stepAt(x), this.#series[row]];
    if (!step) return null;
    const text = `chip ${chip} ${label && `${label} `}${this.stepText(step, chip, name, this.#unit)}`;
    return { text, chip, x: (step.start + step.end) / 2, y: this.#unit.factor * valueAt(step, "high", name, chip) };
  }

  /**
   * @param {Step} step
   * @param {"low" | "high"} part
   * @returns {(number | null)[]}
   */
  #valuesOf(step, part) {
    return this.#series.map(({ name, chip }) => {
      const value = this.#unit.factor * (columnOf(step, part, name)[placeOf(step, chip)] ?? NaN);
      return Number.isFinite(value) ? value : null;
    });
  }

  /**
   * A step of several intervals is drawn through its low and its high, so that no dip or spike is lost.
   * An empty row breaks the lines wherever time is missing.
   * @returns {(number | null)[][]}
   */
  #table() {
    return this.scene.steps.flatMap((step, i, steps) => {
      const { start, end, run, intervals } = step;
      const points = intervals > 1
        ? [[start + (end - start) / 4, ...this.#valuesOf(step, "low")], [end - (end - start) / 4, ...this.#valuesOf(step, "high")]]
        : [[(start + end) / 2, ...this.#valuesOf(step, "low")]];
      const isAfterGap = i > 0 && (run !== steps[i - 1].run || start > steps[i - 1].end + SLACK);
      return isAfterGap ? [[start, ...this.#series.map(() => null)], ...points] : points;
    });
  }

  /** @param {CanvasRenderingContext2D} canvas */
  #paintCauses(canvas) {
    const { x, y, w, h } = this.graph.getArea();
    for (const step of this.scene.steps) {
      const bits = this.scene.chips.reduce((all, chip) => all | causesAt(step, chip), 0);
      const cause = CAUSES.find(({ bit }) => bits & bit);
      if (!cause) continue;
      const [left, right] = [step.start, step.end].map((time) => Math.round(Math.min(Math.max(this.graph.toDomXCoord(time), x), x + w)));
      canvas.fillStyle = `${cause.color}30`;
      canvas.fillRect(left, y, Math.max(right - left, 1), h);
      canvas.fillStyle = cause.color;
      canvas.fillRect(left, y, Math.max(right - left, 2), 3);
    }
    this.paintRuns(canvas);
  }

  /**
   * @param {Line[]} lines
   * @param {Remarks} [remarks]
   */
  #showLegend(lines, remarks) {
    const { chips, colors, view } = this.scene;
    patch(this.legend, [
      ...lines.map(({ label }, i) => label &&
        legendButton(label, i ? DASHES : "currentColor", !view.hidden.includes(label), () => this.actions.toggleSeries(label))),
      ...(colors.size > PALETTE.length
        ? [make("span", {}, `${chips.length} chips; tick some in the table to tell them apart`)]
        : [...colors].map(([chip, color]) =>
          legendButton(`chip ${chip}${remarks?.of(chip) ?? ""}`, color, chips.includes(chip), () => this.actions.toggleChip(chip)))),
      remarks && colors.size <= PALETTE.length && make("span", {}, remarks.caption),
    ]);
  }

  /**
   * @param {Scene} scene
   * @param {Line[]} lines
   * @param {Unit} unit
   * @param {Remarks} [remarks]
   */
  show(scene, lines, unit, remarks) {
    const { chips, colors, view } = scene;
    const shown = lines.map((line, i) => ({ ...line, isDashed: i > 0 })).filter(({ label }) => !label || !view.hidden.includes(label));
    const isCrowded = chips.length > PALETTE.length;
    this.scene = scene;
    this.#unit = unit;
    this.#series = chips.flatMap((chip) => shown.map((line) => ({ ...line, chip })));
    this.#showLegend(lines, remarks);

    const file = this.#table();
    this.drawOverTime({
      file: shown.length ? file : file.map(([time]) => [time, null]),
      labels: ["x", ...(shown.length ? this.#series.map((_, i) => String(i)) : ["0"])],
      series: Object.fromEntries(this.#series.map(({ chip, isDashed }, i) =>
        [i, { color: colors.get(chip), strokePattern: isDashed && !isCrowded ? [4, 3] : null }])),
      // A canvas draws thin solid lines many times faster.
      strokeWidth: isCrowded ? 1 : 1.5,
      drawPoints: file.length < 20,
      pointSize: 2,
      underlayCallback: (/** @type {CanvasRenderingContext2D} */ canvas) => this.#paintCauses(canvas),
    }, { axisLabelFormatter: (/** @type {number} */ value) => escaped(valueText(value, unit)) });
  }
}

// SPDX-License-Identifier: GPL-2.0
// Each chip's values as lines over time.

import { escaped, legendButton } from "./chart.js";
import { make, patch } from "./dom.js";
import { valueText } from "./format.js";
import { CAUSES, SLACK, causesAt, columnOf, placeOf, valueAt } from "./intervals.js";
import { PALETTE } from "./picture.js";
import { TimeChart } from "./timechart.js";

/** @typedef {import("./format.js").Unit} Unit */
/** @typedef {import("./picture.js").Scene} Scene */
/** @typedef {import("./intervals.js").Range} Range */
/** @typedef {import("./intervals.js").Interval} Interval */
/** @typedef {{of: (chip: number) => string, caption: string}} Remarks what follows each chip's name in the legend, and all of them */
/** @typedef {{name: string, label: string}} Line a column, and what it is called if there are two */
/** @typedef {{interval: Interval, lows: (number | null)[], highs: (number | null)[]}} Band with a value for each line */

const HEADROOM = 1.1;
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
    const interval = this.intervalAt(time);
    const distances = this.#series.map(({ name, chip }) => {
      const [low, high] = [valueAt(interval, "low", name, chip), valueAt(interval, "high", name, chip)].map((value) => this.#unit.factor * value);
      return Number.isNaN(low) ? Infinity : Math.max(low - y, y - high, 0);
    });
    return Math.max(distances.indexOf(Math.min(...distances)), 0);
  }

  /** @type {TimeChart["describe"]} */
  describe({ x, row }) {
    const [interval, { chip, name, label }] = [this.intervalAt(x), this.#series[row]];
    if (!interval) return null;
    const text = `chip ${chip} ${label && `${label} `}${this.intervalText(interval, chip, name, this.#unit)}`;
    return { text, chip, x: (interval.start + interval.end) / 2, y: this.#unit.factor * valueAt(interval, "high", name, chip) };
  }

  /**
   * @param {Interval} interval
   * @param {"low" | "high"} part
   * @returns {(number | null)[]}
   */
  #valuesOf(interval, part) {
    return this.#series.map(({ name, chip }) => {
      const value = this.#unit.factor * (columnOf(interval, part, name)[placeOf(interval, chip)] ?? NaN);
      return Number.isFinite(value) ? value : null;
    });
  }

  /**
   * An empty row breaks the lines wherever time is missing, and wherever intervals are merged.
   * @returns {(number | null)[][]}
   */
  #table() {
    const empty = this.#series.map(() => null);
    return this.scene.intervals.flatMap((interval, i, intervals) => {
      const point = [(interval.start + interval.end) / 2, ...(interval.intervals > 1 ? empty : this.#valuesOf(interval, "low"))];
      const isAfterGap = i > 0 && (interval.run !== intervals[i - 1].run || interval.start > intervals[i - 1].end + SLACK);
      return isAfterGap ? [[interval.start, ...empty], point] : [point];
    });
  }

  /**
   * @param {Band[]} bands
   * @returns {Range} of all that is drawn, and of zero
   */
  #valueRange(bands) {
    let [lowest, highest] = [0, 0];
    for (const { lows, highs } of bands) [lowest, highest] = [Math.min(lowest, ...lows.map(Number)), Math.max(highest, ...highs.map(Number))];
    return [HEADROOM * lowest, HEADROOM * highest || Number(!lowest)];
  }

  /**
   * Merged intervals do not say when their low and their high were, so a line would be made up.
   * @param {CanvasRenderingContext2D} canvas
   * @param {Band[]} bands
   */
  #paintBands(canvas, bands) {
    const edges = bands.map(({ interval }) => this.edgesOf(interval));
    const [zero, unit] = [0, 1].map((value) => this.graph.toDomYCoord(value));
    this.#series.forEach(({ chip, isDashed }, i) => {
      canvas.fillStyle = String(this.scene.colors.get(chip));
      canvas.globalAlpha = isDashed ? 0.4 : 0.8;
      bands.forEach(({ lows, highs }, at) => {
        const [low, high, [left, right]] = [lows[i], Number(highs[i]), edges[at]];
        if (low === null) return;
        const top = Math.round(zero + high * (unit - zero));
        canvas.fillRect(left, top - 1, Math.max(right - left, 1), Math.round(zero + low * (unit - zero)) - top + 2);
      });
    });
    canvas.globalAlpha = 1;
  }

  /** @param {CanvasRenderingContext2D} canvas */
  #paintCauses(canvas) {
    const { y, h } = this.graph.getArea();
    for (const interval of this.scene.intervals) {
      const bits = this.scene.chips.reduce((all, chip) => all | causesAt(interval, chip), 0);
      const cause = CAUSES.find(({ bit }) => bits & bit);
      if (!cause) continue;
      const [left, right] = this.edgesOf(interval);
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
    const { chips, colors } = this.scene;
    const merged = this.scene.intervals.reduce((most, interval) => Math.max(most, interval.intervals), 0);
    patch(this.legend, [
      ...lines.map(({ label }, i) => label &&
        legendButton(label, i ? DASHES : "currentColor", this.shows(label), () => this.toggle(label))),
      ...(colors.size > PALETTE.length
        ? [make("span", {}, `${chips.length} chips; tick some in the table to tell them apart`)]
        : [...colors].map(([chip, color]) =>
          legendButton(`chip ${chip}${remarks?.of(chip) ?? ""}`, color, chips.includes(chip), () => this.actions.toggleChip(chip)))),
      remarks && colors.size <= PALETTE.length && make("span", {}, remarks.caption),
      merged > 1 && make("span", {}, `The page holds merged intervals here, up to ${merged} in one. A band goes from their low to their high.`),
    ]);
  }

  /**
   * @param {Scene} scene
   * @param {Line[]} lines
   * @param {Unit} unit
   * @param {Remarks} [remarks]
   */
  show(scene, lines, unit, remarks) {
    this.scene = scene;
    const { chips, colors } = scene;
    const shown = lines.map((line, i) => ({ ...line, isDashed: i > 0 })).filter(({ label }) => !label || this.shows(label));
    const isCrowded = chips.length > PALETTE.length;
    this.#unit = unit;
    this.#series = chips.flatMap((chip) => shown.map((line) => ({ ...line, chip })));
    this.#showLegend(lines, remarks);

    const bands = scene.intervals.map((interval) => ({ interval, lows: this.#valuesOf(interval, "low"), highs: this.#valuesOf(interval, "high") }));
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
      underlayCallback: (/** @type {CanvasRenderingContext2D} */ canvas) => {
        this.#paintCauses(canvas);
        this.#paintBands(canvas, bands.filter(({ interval }) => interval.intervals > 1));
      },
    }, { valueRange: this.#valueRange(bands), axisLabelFormatter: (/** @type {number} */ value) => escaped(valueText(value, unit)) });
  }
}

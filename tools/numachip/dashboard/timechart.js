// SPDX-License-Identifier: GPL-2.0
// What the charts over time share: the clock on their axis, their zoom and their readouts.

import { Chart } from "./chart.js";
import { runAt, spanText, timeText, valueText } from "./format.js";
import { causesAt, causesText, valueAt } from "./intervals.js";

/** @typedef {import("./intervals.js").Run} Run */
/** @typedef {import("./intervals.js").Interval} Interval */

const TICK_SECONDS = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400];
const TICK_PIXELS = 84;
const MIN_RANGE = 0.005;

/**
 * Ticks at round times of each run's own clock.
 * @param {Run[]} runs
 * @returns {(from: number, to: number, pixels: number) => {v: number, label: string}[]}
 */
function clockTicker(runs) {
  return (from, to, pixels) => {
    const least = ((to - from) * TICK_PIXELS) / Math.max(pixels, 1);
    const seconds = TICK_SECONDS.find((choice) => choice >= least) ?? 86400 * Math.ceil(least / 86400);
    const digits = Math.max(Math.ceil(-Math.log10(seconds)), 0);
    const ticks = [];
    for (let time = from; time <= to; time += 0.9 * seconds) {
      const run = runAt(runs, time);
      const offset = (run.clock === null ? 0 : run.clock - 60 * new Date(1000 * run.clock).getTimezoneOffset()) - run.zero;
      const next = Math.ceil((time + offset) / seconds) * seconds - offset;
      if (!(next > time - seconds / 2)) break;
      time = next;
      const label = timeText(run, time, digits);
      // A label at the very edge would be pushed into its neighbour.
      if (time >= from + least / 3 && time <= to - least / 3 && runAt(runs, time) === run) ticks.push({ v: time, label: seconds < 60 ? label : label.replace(/:00$/, "") });
    }
    return ticks;
  };
}

export class TimeChart extends Chart {
  get stops() {
    return this.scene.intervals.map(({ start, end }) => (start + end) / 2);
  }

  /**
   * @param {number} time
   * @returns {Interval | undefined}
   */
  intervalAt(time) {
    return this.scene.intervals.find(({ start, end }) => start <= time && time <= end);
  }

  /**
   * @param {Interval} interval
   * @returns {number[]} its left and right pixel, within the plot
   */
  edgesOf({ start, end }) {
    const { x, w } = this.graph.getArea();
    return [start, end].map((time) => Math.round(Math.min(Math.max(this.graph.toDomXCoord(time), x), x + w)));
  }

  /**
   * @param {Interval} interval
   * @param {number} chip
   * @param {string} name
   * @param {import("./format.js").Unit} unit
   * @returns {string} when, and how much
   */
  intervalText(interval, chip, name, unit) {
    const { runs } = this.scene.outline;
    const [low, high] = /** @type {const} */ (["low", "high"]).map((part) => valueText(unit.factor * valueAt(interval, part, name, chip), unit));
    const when = interval.intervals > 1 ? `from ${spanText(runs, interval.start, interval.end)}` : `at ${timeText(runs[interval.run], interval.end, 3)}`;
    const causes = causesText(causesAt(interval, chip));
    return `${when}: ${low === high ? low : `${low} to ${high}`}${causes && ` (${causes})`}`;
  }

  /** @type {Chart["narrow"]} */
  narrow(from, to) {
    this.actions.zoom([from, Math.max(to, from + MIN_RANGE)]);
  }

  /** @type {Chart["zoomAbout"]} */
  zoomAbout(time, factor) {
    const { range: [from, to], outline: { start, end } } = this.scene;
    const seconds = factor * (to - from);
    const first = Math.max(Math.min(time - seconds / 2, end - seconds), start);
    if (seconds >= end - start) this.actions.zoom(null);
    else this.narrow(first, first + seconds);
  }

  /**
   * A line where one run ends and the next begins.
   * @param {CanvasRenderingContext2D} canvas
   */
  paintRuns(canvas) {
    const { y, h } = this.graph.getArea();
    canvas.fillStyle = getComputedStyle(this.plot).getPropertyValue("--faint");
    this.scene.intervals.forEach(({ run, start }, i, intervals) => {
      if (i && run !== intervals[i - 1].run) canvas.fillRect(Math.round(this.graph.toDomXCoord(start)) - 1, y, 2, h);
    });
  }

  /**
   * @param {object} options
   * @param {object} yAxis
   */
  drawOverTime(options, yAxis) {
    const { range, outline } = this.scene;
    this.draw({ ...options, dateWindow: [...range], axes: { x: { ticker: clockTicker(outline.runs), axisLabelWidth: TICK_PIXELS }, y: yAxis } });
  }
}

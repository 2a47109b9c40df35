// SPDX-License-Identifier: GPL-2.0
// A daemon that is counting, followed across its restarts.

import { Remote, ask } from "./remote.js";
import { SLACK, stepFor, stepsIn } from "./steps.js";

/** @typedef {import("./steps.js").Catalog} Catalog */
/** @typedef {import("./steps.js").Outline} Outline */
/** @typedef {import("./steps.js").Range} Range */
/** @typedef {import("./steps.js").Step} Step */
/** @typedef {import("./findings.js").Report} Report */

/** How often the findings of the whole history are asked for. The daemon's default covers the rest. */
const EARLIER_MS = 60000;

/**
 * Times are the calendar's, so that they keep their meaning when the daemon restarts.
 * Each of its lives is a run.
 */
export class Daemon extends Remote {
  /** @type {Step[]} all that is left of its earlier lives */
  #past = [];
  /** @type {{key: string, steps: Step[]}} all of this life, so that only what is new is fetched */
  #overview = { key: "", steps: [] };
  /** @type {{asked: number, reports: Report[]}} */
  #earlier = { asked: -Infinity, reports: [] };
  #start = 0;

  /** @param {Catalog} catalog */
  constructor(catalog) {
    super({ start: 0, end: 0, intervals: 0, runs: [] }, catalog);
  }

  /** @param {Outline} state the daemon's own */
  follow(state) {
    const [run] = state.runs;
    let runs = this.outline.runs.slice(0, this.firstRun);
    if (this.outline.started && this.outline.started !== state.started) {
      runs = this.outline.runs;
      this.#past = [...this.#past, ...this.#overview.steps];
      this.#overview = { key: "", steps: [] };
      this.#earlier = { asked: -Infinity, reports: [] };
      this.firstRun = runs.length;
    }
    // A calendar that has been set back must not put this life on top of the last.
    const shift = (this.shift = Math.max(Number(run.clock), runs.at(-1)?.whole.end ?? 0));
    const whole = { ...run.whole, run: this.firstRun, start: run.whole.start + shift, end: run.whole.end + shift };
    const end = state.end + shift;

    this.#start = state.start + shift;
    this.#past = this.#past.filter((step) => step.end > end - Number(state.keep));
    this.outline = { ...state, start: this.#past[0]?.start ?? this.#start, end, runs: [...runs, { ...run, zero: shift, whole }] };
  }

  /**
   * @param {Range | null} range
   * @param {string[]} names
   * @returns {Promise<Step[]>}
   */
  async steps(range, names) {
    if (range) return [...stepsIn(this.#past, range), ...(await super.steps(range, names))];
    const { started, start, end, intervals } = this.outline;
    const seconds = stepFor(this.outline, [start, end]);
    const key = JSON.stringify([this.shift, seconds, names]);
    const kept = key === this.#overview.key ? stepsIn(this.#overview.steps, [this.#start, end]) : [];
    // The last step may have grown.
    const fresh = intervals ? await this.history([kept.pop()?.start ?? this.#start, end], seconds, names) : [];
    if (started === this.outline.started) this.#overview = { key, steps: [...kept, ...fresh] };
    return [...this.#past, ...this.#overview.steps];
  }

  /**
   * @param {string} query
   * @returns {Promise<Report[]>}
   */
  async #findings(query) {
    const { shift } = this;
    const [report] = await ask(`findings?${query}`, this.outline.started);
    return [{ ...report, start: report.start + shift, end: report.end + shift }];
  }

  /**
   * @param {Range | null} range
   * @returns {Promise<Report[]>} the range's; or the last minute's, and then the whole history's
   */
  async reports(range) {
    if (range) return range[1] > this.#start ? this.#findings(this.query(range)) : [];
    const [recent] = await this.#findings("");
    const earlier = this.#earlier;
    if (Number(recent.start) > this.#start + SLACK && performance.now() - earlier.asked > EARLIER_MS) {
      earlier.asked = performance.now();
      this.#findings("since=0").then((reports) => (earlier.reports = reports), () => (earlier.asked = -Infinity));
    }
    return [recent, ...earlier.reports];
  }
}

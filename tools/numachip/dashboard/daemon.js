// SPDX-License-Identifier: GPL-2.0
// A daemon that is counting, followed across its restarts.

import { mergedSeconds, intervalsIn } from "./intervals.js";
import { Remote, ask } from "./remote.js";

/** @typedef {import("./intervals.js").Catalog} Catalog */
/** @typedef {import("./intervals.js").Outline} Outline */
/** @typedef {import("./intervals.js").Range} Range */
/** @typedef {import("./intervals.js").Interval} Interval */
/** @typedef {import("./findings.js").Report} Report */

/**
 * Times are the calendar's, so that they keep their meaning when the daemon restarts.
 * Each of its lives is a run.
 */
export class Daemon extends Remote {
  /** @type {Interval[]} all that is left of its earlier lives */
  #past = [];
  /** @type {{key: string, intervals: Interval[]}} all of this life, so that only what is new is fetched */
  #overview = { key: "", intervals: [] };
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
      this.#past = [...this.#past, ...this.#overview.intervals];
      this.#overview = { key: "", intervals: [] };
      this.firstRun = runs.length;
    }
    // A calendar that has been set back must not put this life on top of the last.
    const shift = (this.shift = Math.max(Number(run.clock), runs.at(-1)?.whole.end ?? 0));
    const whole = { ...run.whole, run: this.firstRun, start: run.whole.start + shift, end: run.whole.end + shift };
    const end = state.end + shift;

    this.#start = state.start + shift;
    this.#past = this.#past.filter((interval) => interval.end > end - Number(state.keep));
    this.outline = { ...state, start: this.#past[0]?.start ?? this.#start, end, runs: [...runs, { ...run, zero: shift, whole }] };
  }

  /**
   * @param {Range | null} range
   * @param {string[]} names
   * @returns {Promise<Interval[]>}
   */
  async intervals(range, names) {
    if (range) return [...intervalsIn(this.#past, range), ...(await super.intervals(range, names))];
    const { started, start, end, revision } = this.outline;
    const seconds = mergedSeconds(this.outline, [start, end]);
    // With a new revision, intervals that were fetched before have been marked.
    const key = JSON.stringify([this.shift, revision, seconds, names]);
    const kept = key === this.#overview.key ? intervalsIn(this.#overview.intervals, [this.#start, end]) : [];
    // The last may have had more merged into it.
    const fresh = this.outline.intervals ? await this.history([kept.pop()?.start ?? this.#start, end], seconds, names) : [];
    if (started === this.outline.started) this.#overview = { key, intervals: [...kept, ...fresh] };
    return [...this.#past, ...this.#overview.intervals];
  }

  /**
   * @param {Range | null} range
   * @returns {Promise<Report | undefined>} that of the range or the last minute, with all episodes
   */
  async report(range) {
    const { shift } = this;
    if (range && range[1] <= this.#start) return undefined;
    const [report] = await ask(`findings?${range ? this.query(range) : ""}`, this.outline.started);
    const shifted = (/** @type {{start: number, end: number}} */ each) => ({ ...each, start: each.start + shift, end: each.end + shift });
    return { ...report, ...shifted(report), episodes: report.episodes.map(shifted) };
  }

  /** @returns {Promise<undefined>} as it has counts alone */
  async profile() {
    return undefined;
  }
}

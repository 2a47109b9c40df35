// SPDX-License-Identifier: GPL-2.0
// A daemon that is counting, followed across its restarts.

import { SLACK, mergedSeconds, intervalsIn } from "./intervals.js";
import { Remote, ask } from "./remote.js";

/** @typedef {import("./intervals.js").Catalog} Catalog */
/** @typedef {import("./intervals.js").Outline} Outline */
/** @typedef {import("./intervals.js").Range} Range */
/** @typedef {import("./intervals.js").Interval} Interval */
/** @typedef {import("./findings.js").Report} Report */

/** How often the findings of the whole history are asked for. The daemon's default covers the rest. */
const EARLIER_MS = 60000;

/**
 * Times are the calendar's, so that they keep their meaning when the daemon restarts.
 * Each of its lives is a run.
 */
export class Daemon extends Remote {
  /** @type {Interval[]} all that is left of its earlier lives */
  #past = [];
  /** @type {{key: string, intervals: Interval[]}} all of this life, so that only what is new is fetched */
  #overview = { key: "", intervals: [] };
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
      this.#past = [...this.#past, ...this.#overview.intervals];
      this.#overview = { key: "", intervals: [] };
      this.#earlier = { asked: -Infinity, reports: [] };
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

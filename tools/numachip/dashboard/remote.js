// SPDX-License-Identifier: GPL-2.0
// Asking "numachip serve" for intervals, whether it counts or replays a file.

import { SLACK, mergedSeconds, intervalsIn } from "./intervals.js";

/** @typedef {import("./intervals.js").Catalog} Catalog */
/** @typedef {import("./intervals.js").Outline} Outline */
/** @typedef {import("./intervals.js").Range} Range */
/** @typedef {import("./intervals.js").Interval} Interval */
/** @typedef {import("./findings.js").Report} Report */

const HISTORY_TIMEOUT_MS = 120000;
/** A daemon begins each reply at once, however long the rest takes. */
const SILENCE_MS = 3000;
const WHOLE_RUNS = 1e15;

/** It fires "silence" when a reply has not begun in time. */
export const server = new EventTarget();

/** The daemon is gone, or has not answered as it should. */
export class Unreachable extends Error {}

/**
 * No request is held open, as a browser has only six connections for all its tabs.
 * @param {string} route
 * @param {string} [started] which life of the daemon, or which reading of its file, has to answer
 * @param {number} timeout
 * @returns {Promise<any[]>} the reply's lines
 */
export async function ask(route, started, timeout = HISTORY_TIMEOUT_MS) {
  const watchdog = setTimeout(() => server.dispatchEvent(new Event("silence")), SILENCE_MS);
  try {
    const reply = await fetch(route, { signal: AbortSignal.timeout(timeout) }).finally(() => clearTimeout(watchdog));
    if (!reply.ok || (started && reply.headers.get("Numachip-Started") !== started)) throw new Error(reply.statusText);
    return (await reply.text()).trimEnd().split("\n").map((line) => JSON.parse(line));
  } catch (cause) {
    throw new Unreachable(route, { cause });
  }
}

export class Remote {
  /**
   * @param {Outline} outline
   * @param {Catalog} catalog
   */
  constructor(outline, catalog) {
    this.outline = outline;
    this.catalog = catalog;
    /** The daemon's times and runs are this much lower than the page's. */
    this.shift = 0;
    this.firstRun = 0;
  }

  /**
   * @param {Range} range
   * @returns {string}
   */
  query([from, to]) {
    const [since, until] = [from - this.shift + SLACK, to - this.shift - SLACK];
    return `since=${Math.min(since, until).toFixed(6)}&until=${until.toFixed(6)}`;
  }

  /**
   * @param {Range} range
   * @param {number} seconds
   * @param {string[]} names
   * @returns {Promise<Interval[]>}
   */
  async history(range, seconds, names) {
    const { shift, firstRun } = this;
    const columns = names.map((name) => `&column=${encodeURIComponent(name)}`).join("");
    const lines = await ask(`history?${this.query(range)}&step=${seconds}${columns}`, this.outline.started);
    if (!lines.pop().done) throw new Unreachable("history");
    const intervals = lines.map((interval) => ({ ...interval, run: interval.run + firstRun, start: interval.start + shift, end: interval.end + shift }));
    return intervalsIn(intervals, range);
  }

  /**
   * @param {Range | null} range
   * @param {string[]} names
   * @returns {Promise<Interval[]>}
   */
  intervals(range, names) {
    range ??= [this.outline.start, this.outline.end];
    return this.history(range, mergedSeconds(this.outline, range), names);
  }

  /**
   * @param {Range | null} range
   * @returns {Promise<Interval[]>} one for each run in the range, with its means and counts
   */
  async parts(range) {
    return range ? this.history(range, WHOLE_RUNS, []) : this.outline.runs.map(({ whole }) => whole);
  }
}

export class Replay extends Remote {
  /** @type {Report | undefined} */
  #report;
  /** @type {import("./weights.js").Profile | undefined} */
  #profile;

  /** @returns {Promise<Report>} that of the whole file */
  async report() {
    return (this.#report ??= (await ask("findings", this.outline.started))[0]);
  }

  /** @returns {Promise<import("./weights.js").Profile>} */
  async profile() {
    return (this.#profile ??= (await ask("profile", this.outline.started))[0]);
  }
}

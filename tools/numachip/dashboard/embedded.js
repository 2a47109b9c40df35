// SPDX-License-Identifier: GPL-2.0
// The data that "numachip report --html" has put into the page.

import { intervalsIn } from "./intervals.js";

/** @typedef {import("./intervals.js").Interval} Interval */

export class Embedded {
  /** @param {string} text */
  constructor(text) {
    const [{ view, state, catalog, findings }, profile, ...all] = text.trimEnd().split("\n").map((line) => JSON.parse(line));
    /** @type {import("./intervals.js").Outline} */
    this.outline = state;
    /** @type {import("./intervals.js").Catalog} */
    this.catalog = catalog;
    /** @type {import("./findings.js").Report} */
    this.findings = findings;
    /** @type {import("./weights.js").Profile} */
    this.weights = profile;
    /** What the page opens on, as in its URL. */
    this.hash = `#${new URLSearchParams(view)}`;
    /** @type {Interval[]} */
    this.all = all;
  }

  /**
   * @param {import("./intervals.js").Range | null} range
   * @returns {Promise<Interval[]>}
   */
  async intervals(range) {
    return range ? intervalsIn(this.all, range) : this.all;
  }

  /** Every interval here has its means and counts. */
  parts = this.intervals;

  /** @returns {Promise<import("./findings.js").Report>} */
  async report() {
    return this.findings;
  }

  /** @returns {Promise<import("./weights.js").Profile>} */
  async profile() {
    return this.weights;
  }
}

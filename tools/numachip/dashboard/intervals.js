// SPDX-License-Identifier: GPL-2.0
// The data that the page draws, in the form of /state and /history: see numachip-history(5).

/** @typedef {[number, number]} Range */
/** @typedef {Record<string, (number | null)[]>} Values by column, and then by an interval's chips */
/** @typedef {"low" | "high" | "mean" | "last" | "counts"} Part */
/**
 * @typedef {{run: number, start: number, end: number, intervals: number, chips: number[], causes: number[],
 *   seconds?: number[], low: Values, high?: Values, mean?: Values, last?: Values, counts?: Values, worst?: Values,
 *   counted_seconds?: Values}} Interval
 */
/** @typedef {{name: string, is_event: boolean, scale: number, unit: string, formula: string | null, is_derived: boolean}} Column */
/** @typedef {Record<string, {formula: string, column: string | null} | undefined>} Roles */
/** @typedef {{name: string, passes: number, seconds: number, spans: Range[]}} Region */
/**
 * @typedef {{zero: number, origin: number, clock: number | null, command: string | null, series: number, columns: Column[],
 *   roles: Roles, cpus: (string | null)[], regions: Region[], marks: {time: number, text: string}[], whole: Interval}} Run
 */
/**
 * @typedef {{start: number, end: number, intervals: number, runs: Run[], file?: string, problem?: string | null,
 *   revision?: number, started?: string, interval?: number, keep?: number}} Outline
 */
/** @typedef {Record<string, {summary: string, description?: string, expression?: string, higher_is_better?: boolean, ratio_of?: string[]}>} Catalog */

/** Times are given in microseconds. */
export const SLACK = 3e-6;

/** The worst comes first. */
export const CAUSES = [
  { bit: 4, name: "interference", color: "#e8482b", effect: "another tool wrote the chip's registers, so its counts are wrong. Only the totals include them" },
  { bit: 2, name: "lost", color: "#8f98a3", effect: "the chip had no online CPU, and was not counted" },
  { bit: 8, name: "moved", color: "#c8a064", effect: "the program moved here before the chip was counted, so some of its traffic is left out" },
  { bit: 1, name: "multiplexed", color: "#e377c2", effect: "the counters were shared with other events, so the values are estimates" },
];
export const [INTERFERENCE, , , MULTIPLEXED] = CAUSES;

/**
 * @param {number} bits
 * @returns {string}
 */
export function causesText(bits) {
  return CAUSES.filter(({ bit }) => bits & bit).map(({ name }) => name).join(", ");
}

/**
 * An interval that is not merged gives its value only once.
 * @param {Interval | undefined} interval
 * @param {Part} part
 * @param {string} name
 * @returns {(number | null)[]} by the interval's chips
 */
export function columnOf(interval, part, name) {
  const values = interval?.[part] ?? (part !== "counts" && interval?.intervals === 1 ? interval.low : {});
  return Object.hasOwn(values, name) ? values[name] : [];
}

/**
 * @param {Interval} interval
 * @param {string} name
 * @param {boolean} lowIsBad
 * @returns {(number | null)[]} by the interval's chips, leaving out the intervals in which a ratio was idle
 */
export function worstOf(interval, name, lowIsBad) {
  return interval.worst && Object.hasOwn(interval.worst, name) ? interval.worst[name] : columnOf(interval, lowIsBad ? "low" : "high", name);
}

/**
 * @param {Interval | undefined} interval
 * @param {number} chip
 * @returns {number} its place in the interval's lists, or -1
 */
export function placeOf(interval, chip) {
  return interval?.chips[chip] === chip ? chip : interval?.chips.indexOf(chip) ?? -1;
}

/**
 * @param {Interval | undefined} interval
 * @param {Part} part
 * @param {string} name
 * @param {number} chip
 * @returns {number} NaN if there is none
 */
export function valueAt(interval, part, name, chip) {
  return columnOf(interval, part, name)[placeOf(interval, chip)] ?? NaN;
}

/**
 * @param {Interval | undefined} interval
 * @param {number} chip
 * @returns {number}
 */
export function causesAt(interval, chip) {
  return interval?.causes[placeOf(interval, chip)] ?? 0;
}

/**
 * @param {Interval[]} intervals
 * @param {Range} range
 * @returns {Interval[]}
 */
export function intervalsIn(intervals, [from, to]) {
  return intervals.filter(({ start, end }) => end > from + SLACK && start < to - SLACK);
}

/**
 * @param {Outline | undefined} outline
 * @returns {boolean} whether it is that of a daemon that counts
 */
export function isLive(outline) {
  return outline?.interval !== undefined;
}

/**
 * A power of two, so that it seldom changes as time goes on.
 * @param {Outline} outline
 * @param {Range} range
 * @returns {number} the seconds into which the daemon is to merge intervals
 */
export function mergedSeconds({ runs }, [from, to]) {
  const limit = runs.some(({ whole }) => whole.chips.length > 16) ? 384 : 1024;
  return 2 ** Math.ceil(Math.log2(Math.max(to - from, 1e-3) / limit));
}

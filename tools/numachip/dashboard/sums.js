// SPDX-License-Identifier: GPL-2.0
// The values of a range that the user has chosen. A page in one file has no daemon to ask for them.

import { CAUSES, columnOf, valueAt } from "./intervals.js";

/** @typedef {import("./intervals.js").Run} Run */
/** @typedef {import("./intervals.js").Interval} Interval */
/** @typedef {Interval & {runs: number[], averaged?: string}} Sum the values over some runs, and if those are a mean, of how many */

/** @type {Record<string, (a: number, b: number) => number>} */
const OPERATORS = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => (b ? a / b : NaN),
  "<": (a, b) => Number(a < b),
  ">": (a, b) => Number(a > b),
  min: Math.min,
  max: Math.max,
};

/**
 * @param {string | null | undefined} formula in the postfix form of numachip-metrics(5)
 * @param {(event: string) => number} countOf
 * @param {number} seconds
 * @returns {number}
 */
export function evaluate(formula, countOf, seconds) {
  /** @type {number[]} */
  const stack = [];
  for (const word of formula?.split(" ") ?? []) {
    if (Object.hasOwn(OPERATORS, word)) {
      const [a, b] = stack.splice(-2);
      stack.push(Number.isNaN(a) || Number.isNaN(b) ? NaN : OPERATORS[word](a, b));
    } else if (word === "if") {
      const [ifTrue, condition, ifFalse] = stack.splice(-3);
      stack.push(Number.isNaN(condition) ? NaN : condition ? ifTrue : ifFalse);
    } else if (word === "neg") {
      stack.push(-Number(stack.pop()));
    } else if (word === "duration_time" || word === "source_count") {
      stack.push(word === "duration_time" ? seconds : 1);
    } else {
      stack.push(/^[a-z]/i.test(word) ? countOf(word) : Number(word));
    }
  }
  return Number.isFinite(stack[0]) ? stack[0] : NaN;
}

/**
 * @param {Interval[]} parts
 * @param {number[]} chips
 * @param {(part: Interval) => (number | null)[]} valuesOf by the part's chips
 * @returns {number[]} by @chips, with NaN where no part has a value
 */
function addUp(parts, chips, valuesOf) {
  /** @type {Map<number, number>} */
  const sums = new Map();
  for (const part of parts) {
    valuesOf(part).forEach((value, i) => value === null || sums.set(part.chips[i], (sums.get(part.chips[i]) ?? 0) + value));
  }
  return chips.map((chip) => sums.get(chip) ?? NaN);
}

/**
 * @param {Interval[]} parts
 * @param {number[]} chips
 * @param {string} event
 * @returns {number[]} its rate over the time for which it was counted
 */
function ratesOf(parts, chips, event) {
  const weighted = (/** @type {(rate: number) => number} */ weigh) => addUp(parts, chips, (part) =>
    columnOf(part, "mean", event).map((rate, i) => (rate === null ? null : weigh(rate) * Number((part.counted_seconds?.[event] ?? part.seconds)?.[i]))));
  const seconds = weighted(() => 1);
  return weighted((rate) => rate).map((count, i) => count / seconds[i]);
}

/**
 * @param {Run[]} runs
 * @returns {import("./intervals.js").Column[]} each once
 */
export function columnsOf(runs) {
  return [...new Map(runs.flatMap(({ columns }) => columns.map((column) => [column.name, column]))).values()];
}

/**
 * @param {Interval[]} parts with their means and counts, in order
 * @param {Run[]} allRuns
 * @returns {Sum | undefined}
 */
export function sumOf(parts, allRuns) {
  const runs = [...new Set(parts.map(({ run }) => run))];
  if (parts.length < 2) return parts[0] && { ...parts[0], runs };
  /** @type {Map<number, number>} */
  const causes = new Map();
  for (const part of parts) part.chips.forEach((chip, i) => causes.set(chip, (causes.get(chip) ?? 0) | part.causes[i]));
  const chips = [...causes.keys()].sort((a, b) => a - b);
  const columns = columnsOf(runs.map((run) => allRuns[run]));
  // What only some of the runs have counted is not known for all of them together.
  const events = columns.filter(({ name, is_event }) => is_event && runs.every((run) => allRuns[run].columns.some((own) => own.name === name)));
  const rates = new Map(events.map(({ name }) => [name, ratesOf(parts, chips, name)]));
  const times = addUp(parts, chips, (part) => part.seconds ?? []);
  const meanOf = (/** @type {import("./intervals.js").Column} */ { name, formula }) =>
    rates.get(name) ?? times.map((seconds, i) => evaluate(formula, (event) => Number(rates.get(event)?.[i]) * seconds, seconds));
  return {
    ...parts[parts.length - 1],
    runs,
    start: parts[0].start,
    intervals: parts.reduce((sum, part) => sum + part.intervals, 0),
    chips,
    causes: chips.map((chip) => Number(causes.get(chip))),
    mean: Object.fromEntries(columns.map((column) => [column.name, meanOf(column)])),
    counts: Object.fromEntries(events.map(({ name }) => [name, addUp(parts, chips, (part) => columnOf(part, "counts", name))])),
  };
}

/**
 * @param {Sum} sum of all the runs of a group
 * @param {import("./findings.js").Series} series what numachip report says of that group
 * @param {Run} run one of them
 * @returns {Sum} with the values that the report prints
 */
export function withReported(sum, series, { columns }) {
  const rows = new Map(series.chips.map((row) => [row.chip, row]));
  const valuesOf = (/** @type {"mean" | "counts"} */ part) => Object.fromEntries(columns.map(({ name }) => [name, sum.chips.map((chip) => {
    const reported = rows.get(chip)?.[part === "mean" ? "metrics" : "counts"] ?? {};
    return Object.hasOwn(reported, name) ? reported[name] : valueAt(sum, part, name, chip);
  })]));
  const causes = sum.chips.map((chip) => CAUSES.reduce((bits, { bit, name }) => bits | (rows.get(chip)?.causes.includes(name) ? bit : 0), 0));
  return { ...sum, causes, averaged: `${series.averaged} of the ${series.run_count} runs`, mean: valuesOf("mean"), counts: valuesOf("counts") };
}

// SPDX-License-Identifier: GPL-2.0
// Numbers, times and names for people.

/** @typedef {import("./intervals.js").Column} Column */
/** @typedef {import("./intervals.js").Run} Run */
/** @typedef {{factor: number, name: string, takesPrefix: boolean}} Unit */

export const NO_LONGER_KEPT = "The daemon no longer has the counts of that time.";

const PREFIXES = ["", "k", "M", "G", "T", "P", "E"];
const rounded = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** @type {Record<"count" | "rate" | "percent" | "bytes", Unit>} */
export const UNITS = {
  count: { factor: 1, name: "", takesPrefix: true },
  rate: { factor: 1, name: "/s", takesPrefix: true },
  percent: { factor: 100, name: "%", takesPrefix: false },
  bytes: { factor: 1, name: "B", takesPrefix: true },
};

/**
 * A metric's "1e-6MB/s" is B/s, with whichever prefix suits the value.
 * @param {Column} column
 * @returns {Unit}
 */
export function unitOf({ is_event, scale, unit }) {
  if (is_event) return UNITS.rate;
  const power = PREFIXES.indexOf(unit[0]);
  const takesPrefix = power > 0 && Math.abs(scale * 1000 ** power - 1) < 1e-9;
  return takesPrefix ? { factor: 1, name: unit.slice(1), takesPrefix } : { factor: scale, name: unit, takesPrefix };
}

/**
 * @param {string} number
 * @param {string} unit
 * @returns {string}
 */
function withUnit(number, unit) {
  return /^[%/]|^$/.test(unit) ? number + unit : `${number} ${unit}`;
}

/**
 * @param {number} value already multiplied by the unit's factor
 * @param {Unit} unit
 * @returns {string}
 */
export function valueText(value, { name, takesPrefix }) {
  if (!Number.isFinite(value)) return "n/a";
  let power = 0;
  while (takesPrefix && Math.abs(value) >= 999.5 * 1000 ** power && power < PREFIXES.length - 1) power++;
  return withUnit(rounded.format(value / 1000 ** power), PREFIXES[power] + name);
}

/**
 * @param {number} value
 * @returns {string} with the digits that numachip prints, and none that a multiplication has added
 */
export function exactNumber(value) {
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(15)));
}

/**
 * @param {number} value
 * @param {Unit} unit
 * @returns {string}
 */
export function exactText(value, unit) {
  return Number.isFinite(value) ? withUnit(exactNumber(value), unit.name) : "n/a";
}

/**
 * An event keeps the name by which perf knows it.
 * @param {Column} column
 * @returns {string}
 */
export function titleOf({ name, is_event }) {
  if (is_event) return name;
  return name.replace(/(?<=_in|_out)_rate$/, "").replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
}

/**
 * @param {number[]} numbers
 * @returns {string} such as "0,2-5"
 */
export function listText(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  return sorted.map((number, i) => {
    if (sorted[i - 1] !== number - 1) return `${i ? "," : ""}${number}`;
    return sorted[i + 1] === number + 1 ? "" : `-${number}`;
  }).join("");
}

/**
 * @param {number[]} chips
 * @returns {string}
 */
export function chipsText(chips) {
  return `chip${chips.length > 1 ? "s" : ""} ${listText(chips)}`;
}

/**
 * @param {Run[]} runs
 * @param {number} time
 * @returns {Run} the run that is on at that time, or the next
 */
export function runAt(runs, time) {
  return runs.find(({ whole }) => time <= whole.end) ?? runs[runs.length - 1];
}

/**
 * @param {Run} run
 * @param {number} time
 * @param {number} digits of a second
 * @returns {string} by the clock; or in seconds, for a recording that has no clock
 */
export function timeText({ clock, zero }, time, digits) {
  const date = new Date(1000 * Number((Number(clock) + time - zero).toFixed(digits)) + 0.5);
  if (clock === null || Number.isNaN(date.getTime())) return `${(time - zero).toFixed(digits)} s`;
  const fraction = String(date.getMilliseconds()).padStart(3, "0").slice(0, digits);
  return date.toTimeString().slice(0, 8) + (digits ? `.${fraction}` : "");
}

/**
 * @param {Run[]} runs
 * @param {number} from
 * @param {number} to
 * @returns {string} with enough digits to tell the two apart
 */
export function spanText(runs, from, to) {
  const digits = [10, 1, 0.1].filter((seconds) => to - from < seconds).length;
  return `${timeText(runAt(runs, from + 1e-5), from, digits)} to ${timeText(runAt(runs, to - 1e-5), to, digits)}`;
}

/**
 * @param {Run} run
 * @param {number} time
 * @returns {string} empty if it has no clock
 */
export function dateText({ clock, zero }, time) {
  return clock === null ? "" : new Date(1000 * (clock + time - zero)).toLocaleDateString("en-GB", { dateStyle: "medium" });
}

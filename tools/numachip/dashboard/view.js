// SPDX-License-Identifier: GPL-2.0
// What the user has chosen to see. It is the same for all charts, and is kept in the URL.

import { listText } from "./format.js";

/** @typedef {import("./intervals.js").Range} Range */
/**
 * @typedef {object} View
 * @property {Range | null} range
 * @property {number | null} pause the time at which a live page stands still
 * @property {number[]} chips none means all
 * @property {string[]} hide the series that are switched off, such as "rates.out"
 * @property {string} value the heat map's column
 * @property {string} part which values the table has
 * @property {string} exact whether those are not rounded
 * @property {string} sort the table's field, after a "-" if it descends
 * @property {string} finding the place of the one whose pictures are shown
 * @property {string} pid the one process that the pictures are of
 * @property {string} rows "processes" if those are the rows of who fetches from whom
 * @property {string} weight "misses" or "cpu", for the flame graph
 * @property {string} search the text to look for there
 * @property {string} frame the one that it is zoomed to
 * An empty text is the default.
 */
/**
 * What the parts of the page can ask for.
 * @typedef {object} Actions
 * @property {(change: Partial<View>) => void} change
 * @property {(range: Range | null) => void} zoom
 * @property {(chip: number) => void} toggleChip
 * @property {(name: string) => void} toggleSeries
 */

const TEXTS = /** @type {const} */ (["value", "part", "exact", "sort", "finding", "pid", "rows", "weight", "search", "frame"]);
const HIGHEST_CHIP = 4095;

/**
 * @param {string} text such as "0,2-5"
 * @returns {number[]}
 */
function parseChips(text) {
  const chips = new Set();
  for (const item of text.split(",")) {
    const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(item) ?? [];
    for (let chip = Number(first); chip <= Math.min(Number(last), HIGHEST_CHIP); chip++) chips.add(chip);
  }
  return [...chips];
}

/**
 * @param {string} hash
 * @returns {View}
 */
export function parseView(hash) {
  const fields = new URLSearchParams(hash.slice(1));
  const [from, to, pause] = ["from", "to", "pause"].map((name) => parseFloat(fields.get(name) ?? ""));
  return {
    range: from < to && Math.abs(from) + Math.abs(to) < 1e12 ? [from, to] : null,
    pause: Math.abs(pause) < 1e12 ? pause : null,
    chips: parseChips(fields.get("chips") ?? ""),
    hide: fields.get("hide")?.split(",") ?? [],
    .../** @type {Record<TEXTS[number], string>} */ (Object.fromEntries(TEXTS.map((name) => [name, fields.get(name) ?? ""]))),
  };
}

/**
 * @param {View} view
 * @returns {string}
 */
export function hashOf(view) {
  const [from, to, pause] = [view.range?.[0], view.range?.[1], view.pause].map((time) => (typeof time === "number" ? String(Number(time.toFixed(6))) : ""));
  const texts = TEXTS.map((name) => [name, view[name]]);
  const fields = [...Object.entries({ from, to, pause, chips: listText(view.chips), hide: view.hide.join() }), ...texts].filter(([, text]) => text);
  return fields.length ? `#${String(new URLSearchParams(fields)).replaceAll("%2C", ",")}` : "";
}

/**
 * @template T
 * @param {T[]} items
 * @param {T} item
 * @returns {T[]}
 */
export function toggled(items, item) {
  return items.includes(item) ? items.filter((other) => other !== item) : [...items, item];
}

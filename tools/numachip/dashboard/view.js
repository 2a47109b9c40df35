// SPDX-License-Identifier: GPL-2.0
// What the user has chosen to see. It is the same for all charts, and is kept in the URL.

import { listText } from "./format.js";

/** @typedef {import("./intervals.js").Range} Range */
/**
 * @typedef {object} View
 * @property {Range | null} range
 * @property {number[]} chips none means all
 * @property {string[]} hidden the series that are switched off, such as "out"
 * @property {string} value the heat map's column; empty for the default
 */
/**
 * What the parts of the page can ask for.
 * @typedef {object} Actions
 * @property {(range: Range | null) => void} zoom
 * @property {(chips: number[]) => void} choose
 * @property {(chip: number) => void} toggleChip
 * @property {(name: string) => void} toggleSeries
 */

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
  const [from, to] = ["from", "to"].map((name) => parseFloat(fields.get(name) ?? ""));
  return {
    range: from < to && Math.abs(from) + Math.abs(to) < 1e12 ? [from, to] : null,
    chips: parseChips(fields.get("chips") ?? ""),
    hidden: fields.get("hide")?.split(",") ?? [],
    value: fields.get("value") ?? "",
  };
}

/**
 * @param {View} view
 * @returns {string}
 */
export function hashOf({ range, chips, hidden, value }) {
  const [from, to] = range?.map((time) => String(Number(time.toFixed(6)))) ?? [];
  const fields = Object.entries({ from, to, chips: listText(chips), hide: hidden.join(), value }).filter(([, text]) => text);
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

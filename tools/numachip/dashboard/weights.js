// SPDX-License-Identifier: GPL-2.0
// The weights that the pictures add up, in the form of /profile: see numachip-history(5).

import { SLACK } from "./intervals.js";

/** @typedef {import("./picture.js").Scene} Scene */
/** @typedef {number[][]} Weights for each interval its start and end, and then six numbers for each weight */
/** @typedef {{chip: number, home: number, pid: number, key: number, amount: number, samples: number}} Weight */
/**
 * @typedef {{run: number, processes: {pid: number, command: string | null, rank: number | null}[], nodes: number[], names: string[],
 *   misses: Weights, cpu_time: Weights, thinned: boolean}} Stacks
 */
/**
 * @typedef {import("./findings.js").Place & {offset: number, width: number | null, data: string, member: string | null, thread: number,
 *   writes: boolean}} LineUser
 */
/**
 * @typedef {{users: LineUser[], line_samples: Weights, data: string | null, part_bytes: number, part_count: number, part_samples: Weights,
 *   lines: {function: string, file: string, line: number, remark: string | null}[], stalls: Weights, thinned: boolean,
 *   source: {file: string, why_not: string | null, lines: {line: number, text: string}[]}[]}} Details
 */
/** @typedef {{series: Stacks[], findings: Details[]}} Profile */

export const ANY = -1;
export const NOTHING_SELECTED = "No sample lies within the chosen time, chips and process.";

/**
 * Visit the weights of the selected time, chips and process.
 * @param {Scene} scene
 * @param {number} run the one that they are of
 * @param {Weights} weights
 * @param {(weight: Weight) => void} visit
 */
export function eachSelected({ outline, view, chips }, run, weights, visit) {
  const [from, to] = view.range?.map((time) => time - outline.runs[run]?.origin) ?? [-Infinity, Infinity];
  const [chosen, process] = [new Set([...chips, ANY]), Number(view.pid)];
  for (const interval of weights) {
    if (!(interval[1] > from + SLACK && interval[0] < to - SLACK)) continue;
    for (let i = 2; i < interval.length; i += 6) {
      const [chip, pid] = [interval[i], interval[i + 2]];
      if (!chosen.has(chip) || (process && pid !== process && pid !== ANY)) continue;
      visit({ chip, home: interval[i + 1], pid, key: interval[i + 3], amount: interval[i + 4], samples: interval[i + 5] });
    }
  }
}

/**
 * @template K
 * @param {Map<K, number>} sums
 * @param {K} key
 * @param {number} amount
 */
export function addTo(sums, key, amount) {
  sums.set(key, (sums.get(key) ?? 0) + amount);
}

/**
 * @param {number} samples
 * @returns {string}
 */
export function samplesText(samples) {
  return `${samples} sample${samples === 1 ? "" : "s"}`;
}

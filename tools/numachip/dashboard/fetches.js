// SPDX-License-Identifier: GPL-2.0
// Who fetches from whom: a row for each chip or process, and a column for each home.

import { element, make, patch } from "./dom.js";
import { UNITS, valueText } from "./format.js";
import { Grid } from "./grid.js";
import { ramp } from "./heatmap.js";
import { ANY, NOTHING_SELECTED, addTo, eachSelected, samplesText } from "./weights.js";

/** @typedef {import("./weights.js").Stacks} Stacks */

const MAX_PROCESS_ROWS = 200;
const MAX_NAME_LENGTH = 12;

/**
 * @param {Stacks} stacks
 * @param {Map<number, number>} misses by pid
 * @returns {{label: string, chip: number}[]} those with the most, by rank and then by pid
 */
function busiestProcesses({ processes }, misses) {
  const byPid = new Map(processes.map((process) => [process.pid, process]));
  return [...misses].sort((a, b) => b[1] - a[1]).slice(0, MAX_PROCESS_ROWS).flatMap(([pid]) => byPid.get(pid) ?? [])
    .sort((a, b) => (a.rank ?? Infinity) - (b.rank ?? Infinity) || a.pid - b.pid)
    .map(({ pid, rank, command }) => ({ label: rank === null ? `${command?.slice(0, MAX_NAME_LENGTH)} ${pid}` : `rank ${rank}`, chip: pid }));
}

export class Fetches extends Grid {
  /** @param {number} number a chip's, or a process's */
  pick(number) {
    const { view } = this.scene;
    if (view.rows === "processes") this.actions.change({ pid: view.pid ? "" : String(number) });
    else super.pick(number);
  }

  /**
   * @param {import("./picture.js").Scene} scene
   * @param {Stacks} stacks
   */
  show(scene, stacks) {
    const { allChips, chips, view } = scene;
    const byProcess = view.rows === "processes";
    /** @type {Map<string, number>[]} */
    const [misses, samples] = [new Map(), new Map()];
    const ofRows = new Map();
    eachSelected(scene, stacks.run, stacks.misses, (weight) => {
      if (weight.home === ANY) return;
      const row = byProcess ? weight.pid : weight.chip;
      addTo(misses, `${row} ${weight.home}`, weight.amount);
      addTo(samples, `${row} ${weight.home}`, weight.samples);
      addTo(ofRows, row, weight.amount);
    });
    const rows = byProcess ? busiestProcesses(stacks, ofRows) : chips.map((chip) => ({ label: `chip ${chip}`, chip }));
    const most = [...misses.values()].reduce((a, b) => Math.max(a, b), 0);
    const keyOf = (/** @type {number} */ row, /** @type {number} */ column) => `${rows[row].chip} ${allChips[column]}`;

    element("rows").hidden = !byProcess && new Set(stacks.processes.map(({ pid }) => pid)).size < 2;
    element("rows").value = byProcess ? "processes" : "";
    patch(this.legend, !most ? [NOTHING_SELECTED] : [
      make("span", {}, "0"),
      make("span", { class: "ramp", style: `background: linear-gradient(to right, ${[0, 0.25, 0.5, 0.75, 1].map(ramp)})` }),
      make("span", {}, `${valueText(most, UNITS.count)} misses`),
      make("span", {}, `A column is the chip that holds the data.${rows.length < ofRows.size ? ` These are the busiest ${rows.length} of ${ofRows.size}.` : ""}`),
    ]);
    this.showCells(scene, {
      rows: rows.length ? rows : [{ label: "", chip: ANY }],
      columns: allChips.map(String),
      colorOf: (row, column) => (rows.length && misses.has(keyOf(row, column)) ? ramp(Number(misses.get(keyOf(row, column))) / most) : undefined),
      textOf: (row, column) => (!rows.length ? "" :
        `${rows[row].label} from chip ${allChips[column]}: ${Math.round(misses.get(keyOf(row, column)) ?? 0)} misses, ${samplesText(samples.get(keyOf(row, column)) ?? 0)}`),
    });
  }
}

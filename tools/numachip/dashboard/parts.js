// SPDX-License-Identifier: GPL-2.0
// Large data from its start to its end, against the chips that use each part and those that hold it.

import { make, patch, swatch } from "./dom.js";
import { UNITS, valueText } from "./format.js";
import { Grid } from "./grid.js";
import { PALETTE } from "./picture.js";
import { NOTHING_SELECTED, addTo, eachSelected, samplesText } from "./weights.js";

const [HOLDS_COLOR, , LOCAL_COLOR, , , REMOTE_COLOR] = PALETTE;

export class Parts extends Grid {
  /**
   * @param {import("./picture.js").Scene} scene
   * @param {number} run
   * @param {import("./weights.js").Details} details
   */
  show(scene, run, { part_samples, part_bytes, part_count }) {
    /** @type {Map<string, number>[]} by chip and part */
    const [local, remote, held] = [new Map(), new Map(), new Map()];
    const chips = new Set();
    eachSelected(scene, run, part_samples, ({ chip, home, key, amount }) => {
      const part = Math.floor(key / 2);
      chips.add(home);
      addTo(held, `${home} ${part}`, amount);
      // The first touch only shows where a part lies.
      if (key % 2) return;
      chips.add(chip);
      addTo(chip === home ? local : remote, `${chip} ${part}`, amount);
    });
    const rows = [...chips].sort((a, b) => a - b).map((chip) => ({ label: `chip ${chip}`, chip }));
    const samplesAt = (/** @type {number} */ row, /** @type {number} */ part) => [local, remote, held].map((sums) => sums.get(`${rows[row]?.chip} ${part}`) ?? 0);
    const offsetText = (/** @type {number} */ part) => valueText(part * part_bytes, UNITS.bytes);

    patch(this.legend, !rows.length ? [NOTHING_SELECTED] : [
      make("span", {}, swatch(REMOTE_COLOR), "uses it from afar"),
      make("span", {}, swatch(HOLDS_COLOR), "holds it"),
      make("span", {}, swatch(LOCAL_COLOR), "holds and uses it"),
      make("span", {}, "Blank has no sample."),
    ]);
    this.showCells(scene, {
      rows: rows.length ? rows : [{ label: "", chip: -1 }],
      columns: Array.from({ length: part_count }, (_, part) => offsetText(part)),
      labelsAreEdges: true,
      colorOf: (row, part) => {
        const [near, far, here] = samplesAt(row, part);
        return far ? REMOTE_COLOR : near ? LOCAL_COLOR : here ? HOLDS_COLOR : undefined;
      },
      textOf: (row, part) => {
        const [near, far, here] = samplesAt(row, part);
        return !rows.length ? "" : `${rows[row].label}, ${offsetText(part)} to ${offsetText(part + 1)}: ${samplesText(far)} of use from afar, ${near} of use at home; it holds what ${here} went to`;
      },
    });
  }
}

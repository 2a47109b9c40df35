// SPDX-License-Identifier: GPL-2.0
// The source around a finding's lines, with each line's share of it.

import { make, patch } from "./dom.js";
import { addTo, eachSelected } from "./weights.js";

/**
 * @param {Element} body
 * @param {import("./picture.js").Scene} scene
 * @param {number} run
 * @param {import("./weights.js").Details} details
 */
export function showSource(body, scene, run, { lines, stalls, source }) {
  const amounts = new Map();
  let all = 0;
  eachSelected(scene, run, stalls, ({ key, amount }) => {
    addTo(amounts, key, amount);
    all += amount;
  });
  const keyOf = (/** @type {string} */ file, /** @type {number} */ number) => lines.findIndex((each) => each.file === file && each.line === number);
  const percentOf = (/** @type {number} */ key) => (key < 0 ? 0 : (100 * (amounts.get(key) ?? 0)) / (all || 1));

  patch(body, source.flatMap(({ file, why_not, lines: excerpt }) => {
    const shown = why_not ? lines.filter((each) => each.file === file).map((each) => ({ line: each.line, text: `in ${each.function}` })) : excerpt;
    /** @type {{rows: HTMLElement[], percent: number}[]} of lines that follow each other */
    const passages = [];
    shown.forEach(({ line, text }, i) => {
      if (line !== shown[i - 1]?.line + 1) passages.push({ rows: [], percent: 0 });
      const [passage, key] = [passages[passages.length - 1], keyOf(file, line)];
      passage.percent += percentOf(key);
      passage.rows.push(make("tr", { class: key < 0 ? undefined : "blamed" },
        make("td", { style: `--share: ${percentOf(key)}%` }, percentOf(key) > 0 ? `${Math.round(percentOf(key))}%` : lines[key]?.remark),
        make("td", { class: "faint" }, String(line)),
        make("td", { class: "words" }, make("code", {}, text))));
    });
    return [
      make("p", { class: "faint", title: file }, make("code", {}, file.split("/").at(-1)), why_not && ` cannot be shown, as ${why_not}.`),
      make("div", { class: "scroller", tabindex: 0, role: "region", "aria-label": `Lines of ${file}` },
        make("table", {}, ...passages.sort((a, b) => b.percent - a.percent).map(({ rows }) => make("tbody", {}, ...rows)))),
    ];
  }));
}

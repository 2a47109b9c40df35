// SPDX-License-Identifier: GPL-2.0
// When the findings, the program's marked regions and the user's marks were, on the heat map's axis.

import { make, patch } from "./dom.js";
import { placedFindings } from "./findings.js";
import { UNITS, valueText } from "./format.js";
import { isLive } from "./intervals.js";

/** @typedef {import("./intervals.js").Range} Range */

const MAX_REGIONS = 12;
const MAX_MARKS = 12;

/**
 * @param {import("./picture.js").Scene} scene
 * @returns {{label: string, spans: Range[], seconds: number}[]} the longest first
 */
function regionLanes({ outline }) {
  /** @type {Map<string, import("./intervals.js").Region>} */
  const regions = new Map();
  for (const { name, passes, seconds, spans } of outline.runs.flatMap((run) => run.regions)) {
    const before = regions.get(name) ?? { passes: 0, seconds: 0, spans: [] };
    regions.set(name, { name, passes: before.passes + passes, seconds: before.seconds + seconds, spans: [...before.spans, ...spans] });
  }
  return [...regions.values()].sort((a, b) => b.seconds - a.seconds).map(({ name, passes, seconds, spans }) =>
    ({ label: `region ${name}: ${valueText(passes, UNITS.count)} pass${passes === 1 ? "" : "es"}, ${seconds.toPrecision(3)} s`, spans, seconds }));
}

/**
 * @param {import("./picture.js").Scene} scene
 * @returns {Map<string, Range[]>} when each kind was found, in whichever run
 */
function findingLanes(scene) {
  const { outline, report } = scene;
  const outcomes = report?.series.map(({ runs }) => runs.values()) ?? [];
  /** @type {Map<string, Range[]>} */
  const lanes = new Map();
  if (isLive(outline)) {
    for (const { kind, range } of placedFindings(scene).reverse()) lanes.set(kind, [...(lanes.get(kind) ?? []), range]);
    return lanes;
  }
  for (const { series, origin } of outline.runs) {
    const { kinds = [], spans = [] } = outcomes[series].next().value ?? {};
    kinds.forEach((kind, i) => lanes.set(kind, lanes.get(kind) ?? []).get(kind)?.push([origin + spans[i][0], origin + spans[i][1]]));
  }
  return lanes;
}

/**
 * @param {HTMLElement} parent
 * @param {import("./picture.js").Scene} scene
 * @param {import("./view.js").Actions} actions
 */
export function showLanes(parent, scene, actions) {
  const [from, to] = scene.range;
  const percent = (/** @type {number} */ seconds) => `${((100 * seconds) / (to - from)).toFixed(2)}%`;
  const lane = (/** @type {string} */ type, /** @type {string} */ label, /** @type {Range[]} */ spans) =>
    make("div", { class: `lane ${type}` },
      make("button", { class: "plain", title: "Zoom to it", onclick: () => spans.length && actions.zoom([spans[0][0], spans[spans.length - 1][1]]) }, label),
      make("div", { class: "track" }, ...spans.filter(([start, end]) => end > from && start < to).map(([start, end]) =>
        make("span", { style: `left: ${percent(Math.max(start, from) - from)}; width: ${percent(Math.min(end, to) - Math.max(start, from))}` }))));

  const regions = regionLanes(scene);
  const marks = scene.outline.runs.flatMap((run) => run.marks).filter(({ time }) => time >= from && time <= to);
  patch(parent, [
    ...[...findingLanes(scene)].map(([kind, spans]) => lane("found", kind, spans)),
    ...regions.slice(0, MAX_REGIONS).map(({ label, spans }) => lane("region", label, spans)),
    regions.length > MAX_REGIONS && make("p", { class: "faint" }, `numachip report lists ${regions.length - MAX_REGIONS} shorter regions too.`),
    ...marks.slice(0, MAX_MARKS).map(({ time, text }) => make("div", { class: "lane label" },
      make("button", { class: "plain", title: "Zoom to the time from here on", onclick: () => actions.zoom([time, to]) }, `mark: ${text}`),
      make("div", { class: "track" }, make("span", { style: `left: ${percent(time - from)}; width: 2px` })))),
    marks.length > MAX_MARKS && make("p", { class: "faint" }, `Zoom in for the ${marks.length - MAX_MARKS} later marks.`),
  ]);
}

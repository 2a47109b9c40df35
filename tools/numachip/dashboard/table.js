// SPDX-License-Identifier: GPL-2.0
// The table of chips, where the exact numbers are.

import { element, make, patch, swatch } from "./dom.js";
import { UNITS, exactNumber, exactText, spanText, timeText, titleOf, unitOf, valueText } from "./format.js";
import { causesAt, causesText, isLive, placeOf, valueAt } from "./intervals.js";
import { PALETTE } from "./picture.js";
import { columnsOf } from "./sums.js";

/** @typedef {import("./picture.js").Scene} Scene */
/** @typedef {import("./format.js").Unit} Unit */
/** @typedef {{key: string, title: string, hint?: string, unit?: Unit, valueOf: (chip: number) => number | string}} Field */

/**
 * @param {Scene} scene
 * @returns {string} the time that the scene's sum covers
 */
export function sumText({ outline, run, sum }) {
  const { runs } = outline;
  if (!sum) return "";
  const span = spanText(runs, sum.start, sum.end);
  if (isLive(outline)) return sum.start === runs[run].whole.start && sum.end === runs[run].whole.end ? `since the daemon started, at ${timeText(runs[run], sum.start, 0)}` : span;
  if (runs.length === 1) return span;
  if (sum.runs.length === 1) return `run ${sum.run + 1} of ${runs.length}, ${span}`;
  return sum.averaged ? `mean of ${sum.averaged}` : `runs ${sum.runs[0] + 1} to ${sum.run + 1} together, ${span}`;
}

/**
 * @param {Scene} scene
 * @returns {import("./intervals.js").Run[]} those that the table is of
 */
function shownRuns({ outline, run, sum }) {
  return (sum?.runs ?? [run]).map((index) => outline.runs[index]);
}

/**
 * @param {Scene} scene
 * @returns {"last" | "mean" | "counts"}
 */
function partOf({ outline, run, view: { part } }) {
  if (part === "last" || part === "mean" || part === "counts") return part;
  if (outline.runs[run].columns[0].is_event) return "counts";
  return isLive(outline) ? "last" : "mean";
}

/**
 * @param {Scene} scene
 * @param {"last" | "mean" | "counts"} part
 * @returns {Field[]}
 */
function fieldsOf(scene, part) {
  const { outline, run, catalog, latest, sum } = scene;
  const [{ cpus, command }, columns] = [outline.runs[run], columnsOf(shownRuns(scene))];
  const interval = part === "last" ? latest : sum;
  const used = columns.flatMap(({ formula, is_derived }) => (formula && !is_derived ? formula.split(" ") : []));
  // An event that the user has asked for stands beside the metrics. Those of a recorded command are the tool's choice.
  const isAskedFor = (/** @type {string} */ event) => !command && !used.includes(event);
  const shown = columns.filter(({ name, is_event }) => (part === "counts" ? is_event : !is_event || isAskedFor(name)));
  return [
    { key: "chip", title: "Chip", valueOf: (chip) => chip },
    ...(cpus.length ? [{ key: "cpus", title: "CPUs", valueOf: (/** @type {number} */ chip) => cpus[chip] ?? "" }] : []),
    ...shown.map((column) => {
      const unit = part === "counts" ? UNITS.count : unitOf(column);
      const valueOf = (/** @type {number} */ chip) => unit.factor * valueAt(interval, part, column.name, chip);
      return { key: `value.${column.name}`, title: titleOf(column), hint: catalog[column.name]?.summary, unit, valueOf };
    }),
    { key: "causes", title: "Counts are", valueOf: (chip) => (placeOf(interval, chip) < 0 ? "n/a" : causesText(causesAt(interval, chip)) || "exact") },
  ];
}

/**
 * @param {import("./view.js").View} view
 * @returns {{sortBy: string, isDescending: boolean}}
 */
function orderOf({ sort }) {
  return { sortBy: sort.replace(/^-/, "") || "chip", isDescending: sort.startsWith("-") };
}

/**
 * @param {Scene} scene
 * @param {Field[]} fields
 * @returns {number[]} with n/a last, whichever way it is sorted
 */
function sortedChips(scene, fields) {
  const { sortBy, isDescending } = orderOf(scene.view);
  const { valueOf } = fields.find(({ key }) => key === sortBy) ?? fields[0];
  return [...new Set(shownRuns(scene).flatMap(({ whole }) => whole.chips))].sort((first, second) => {
    const [a, b] = [valueOf(first), valueOf(second)];
    const order = typeof a === "string" ? a.localeCompare(String(b), "en", { numeric: true }) : a - Number(b);
    return Number(Number.isNaN(a)) - Number(Number.isNaN(b)) || (isDescending ? -order : order) || 0;
  });
}

/**
 * @param {Scene} scene
 * @returns {string} with tabs, and with nothing that a spreadsheet would take for a formula or a date
 */
export function tableText(scene) {
  const fields = fieldsOf(scene, partOf(scene));
  const asText = (/** @type {string} */ text) => text.replace(/\s/g, " ").replace(/^(?= *[=+\-@"\d])/, "'");
  const cell = (/** @type {number | string} */ value) => (typeof value === "string" ? asText(value) : Number.isFinite(value) ? exactNumber(value) : "");
  return [
    fields.map(({ title, unit }) => asText(unit?.name ? `${title} (${unit.name})` : title)),
    ...sortedChips(scene, fields).map((chip) => fields.map(({ valueOf }) => cell(valueOf(chip)))),
  ].map((cells) => `${cells.join("\t")}\n`).join("");
}

/**
 * @param {Field} field
 * @param {number} chip
 * @param {boolean} isExact
 * @returns {HTMLElement}
 */
function tableCell({ unit, valueOf }, chip, isExact) {
  const value = valueOf(chip);
  if (!unit) return make("td", { class: "words" }, String(value));
  const exact = exactText(Number(value), unit);
  return make("td", { title: exact }, isExact || unit === UNITS.count ? exact : valueText(Number(value), unit));
}

/**
 * @param {Scene} scene
 * @param {import("./view.js").Actions} actions
 */
export function showTable(scene, actions) {
  const { outline: { runs }, run, latest, sum, colors, chips, view } = scene;
  const [part, node] = [partOf(scene), element("chips").querySelector("table")];
  const [fields, { sortBy, isDescending }] = [fieldsOf(scene, part), orderOf(view)];
  const sort = (/** @type {string} */ key, /** @type {boolean} */ isNumber) => actions.change({ sort: (key === sortBy ? !isDescending : isNumber) ? `-${key}` : key });
  // Numbers that are being selected have to keep still.
  const selection = getSelection();
  const isHeld = Boolean(selection && !selection.isCollapsed && node.contains(selection.anchorNode));
  element("held").hidden = !isHeld || !isLive(scene.outline);
  if (isHeld) return;

  element("part").value = part;
  element("exact").checked = Boolean(view.exact);
  patch(element("covered"), [part === "last" ? latest && `interval that ended at ${timeText(runs[run], latest.end, 3)}` : sumText(scene)]);
  patch(node, [
    make("thead", {}, make("tr", {}, ...fields.map(({ key, title, hint, unit }) =>
      make("th", { scope: "col", class: unit ? undefined : "words", "aria-sort": key === sortBy ? (isDescending ? "descending" : "ascending") : undefined },
        make("button", { class: "plain", title: hint, onclick: () => sort(key, Boolean(unit)) }, title))))),
    make("tbody", {}, ...sortedChips(scene, fields).map((chip) =>
      make("tr", { class: `${chips.includes(chip) ? "" : "unchosen"} ${causesAt(part === "last" ? latest : sum, chip) ? "inexact" : ""}` },
        make("th", { scope: "row", class: "words" }, make("label", {},
          make("input", { type: "checkbox", "data-key": chip, "aria-label": `Chart chip ${chip}`, checked: view.chips.includes(chip), onclick: () => actions.toggleChip(chip) }),
          swatch((colors.size <= PALETTE.length && colors.get(chip)) || "none"),
          String(chip))),
        ...fields.slice(1).map((field) => tableCell(field, chip, Boolean(view.exact)))))),
  ]);
}

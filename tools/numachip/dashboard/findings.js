// SPDX-License-Identifier: GPL-2.0
// The top of the page: what numachip has found, what it cannot judge, and which counts are not exact.

import { element, make, patch } from "./dom.js";
import { NO_LONGER_KEPT, UNITS, chipsText, runAt, spanText, timeText, valueText } from "./format.js";
import { CAUSES, SLACK } from "./intervals.js";

/** @typedef {import("./picture.js").Scene} Scene */
/** @typedef {import("./intervals.js").Range} Range */
/** @typedef {import("./view.js").Actions} Actions */
/** @typedef {{name?: string, function?: string, object: string | null, file: string | null, line: number | null}} Place */
/** @typedef {Place & {share?: number, bytes?: number, caller?: Place | null, mapping?: string | null}} BlamedSite */
/** @typedef {{pid: number, command: string, share: number, rank: number | null} & Record<"user" | "cgroup" | "job" | "arguments", string | null>} Process */
/** @typedef {BlamedSite & {offset: number | null, member: string | null, writes: boolean, chips: string}} User */
/** @typedef {{name: string, title: string, share: number, samples: number, users: User[]}} Data */
/**
 * @typedef {{kind: string, what: string, start: number, end: number, series: number, runs: number, first_run: number,
 *   evidence: string | null, measured: string, inferred: string, advice: string, functions: BlamedSite[], first_touch?: BlamedSite[],
 *   processes: Process[], candidates: boolean, ranks: string | null, label: string, method: string, cost_text: string | null, data: Data[],
 *   chips: number[], ongoing?: boolean}} Finding
 */
/**
 * @typedef {{command: string | null, runs: {kinds: string[], spans: Range[]}[], run_count: number, averaged: number, found: Record<string, number>,
 *   notes: string[], why_not_judged: Record<string, string>,
 *   chips: ({chip: number | string, causes: string[]} & Record<"metrics" | "counts", Record<string, number | null>>)[]}} Series a group of runs
 */
/** @typedef {{findings: Finding[], series: Series[], start?: number, end?: number, episodes?: Finding[]}} Report as from /findings */
/** @typedef {Finding & {range: Range, isPast: boolean, place: number}} PlacedFinding */

const MAX_SITES = 3;
const MIN_SHOWN = 0.05;
const MAX_SPANS = 6;
const MAX_OPEN_FINDINGS = 3;

/** @type {Record<string, string>} what to add to counts alone */
const HINTS = {
  sharing: ", or -M overview,invalidation_rate, which keeps these charts",
  capacity: "; -M overview,eviction_rate shows the evictions",
};

/**
 * @param {Record<string, number>} found
 * @returns {string[]} those that these chips can show, of which the page says so if they are not found
 */
function kindsOf(found) {
  return Object.keys(found).filter((kind) => kind !== "remote");
}

/**
 * A daemon's findings are its episodes, whose figures do not depend on the view.
 * @param {Scene} scene
 * @returns {PlacedFinding[]}
 */
export function placedFindings({ report, outline }) {
  return (report?.episodes ?? report?.findings ?? []).map((finding, place) => {
    const origin = report?.episodes ? 0 : outline.runs[finding.first_run]?.origin;
    /** @type {Range} */
    const range = [origin + finding.start, origin + finding.end];
    return { ...finding, range, place, isPast: finding.ongoing === false && finding.end < outline.end };
  }).filter(({ range }) => !report?.episodes || range[0] < outline.end);
}

/**
 * @param {Scene} scene
 * @returns {PlacedFinding | undefined} the one whose pictures are shown
 */
export function chosenFinding(scene) {
  const findings = placedFindings(scene);
  return findings[Number(scene.view.finding)] ?? findings[0];
}

/**
 * @param {Scene} scene
 * @param {Range} range
 * @param {Actions} actions
 * @returns {HTMLElement}
 */
function timeButton({ outline }, range, actions) {
  return make("button", { class: "time", title: "Zoom to it", onclick: () => actions.zoom(range) }, spanText(outline.runs, ...range));
}

/**
 * @param {Place} place
 * @returns {string}
 */
export function whereText({ file, line, object }) {
  return file ? `${file.split("/").at(-1)}:${line}` : object?.split("/").at(-1) ?? "";
}

/**
 * @param {string} label
 * @param {BlamedSite[]} sites
 * @returns {HTMLElement[]}
 */
function siteRows(label, sites) {
  const amountOf = (/** @type {BlamedSite} */ { bytes, share }) => Number(bytes ?? share);
  const labels = sites.map(({ mapping }) => (mapping ? "no fault seen in" : label));
  return sites.slice(0, MAX_SITES).filter((site) => amountOf(site) >= MIN_SHOWN * amountOf(sites[0])).map((site, i) =>
    make("tr", {},
      make("td", { class: "faint" }, labels[i] === labels[i - 1] ? "" : labels[i]),
      make("td", {}, make("code", {}, site.name ?? site.function)),
      whereCell(site),
      make("td", {}, site.bytes === undefined ? `${Math.round(100 * amountOf(site))}%` : valueText(site.bytes, UNITS.bytes))));
}

/**
 * @param {BlamedSite} site
 * @returns {HTMLElement}
 */
function whereCell(site) {
  return make("td", { title: site.file ?? undefined }, site.caller ? `from ${site.caller.name} ${whereText(site.caller)}` : whereText(site));
}

/**
 * @param {Finding} finding
 * @returns {HTMLElement[]}
 */
function dataRows({ data }) {
  return data.slice(0, MAX_SITES).filter(({ share }, i) => !i || share >= MIN_SHOWN).flatMap(({ title, share, samples, users }) => [
    make("tr", {}, make("td", { colspan: "3" }, make("code", {}, title)), make("td", {}, `${Math.round(100 * share)}%, ${samples} samples`)),
    ...users.map((user) => make("tr", {},
      make("td", { class: "faint" }, `${user.offset === null ? "" : `+${user.offset} ${user.member ?? ""} `}${user.writes ? "written" : "read"} by`),
      make("td", {}, make("code", {}, user.name)),
      whereCell(user),
      make("td", {}, `on chip${/[,-]/.test(user.chips) ? "s" : ""} ${user.chips}`)))]);
}

/**
 * @param {Finding} finding
 * @returns {HTMLElement[]}
 */
function processRows({ processes, candidates }) {
  return processes.slice(0, MAX_SITES).filter(({ share }) => candidates || share >= MIN_SHOWN * processes[0].share).map((each, i) => {
    const { pid, rank, user, job, cgroup } = each;
    const known = Object.entries({ pid, rank, user, ...(job ? { job } : { cgroup }) }).filter(([, value]) => value !== null);
    return make("tr", {},
      make("td", { class: "faint" }, !i && (candidates ? "candidates" : "process")),
      make("td", { title: each.arguments ?? undefined }, make("code", {}, each.command)),
      make("td", {}, known.map((pair) => pair.join(" ")).join(", ")),
      make("td", {}, `${Math.round(100 * each.share)}%`));
  });
}

/**
 * One line, which opens to give the rest.
 * @param {Scene} scene
 * @param {PlacedFinding} finding
 * @param {Actions} actions
 * @returns {HTMLElement}
 */
function findingCard(scene, finding, actions) {
  const { label, what, range, chips, place, isPast, evidence, data: [data] } = finding;
  const [all, isChosen] = [scene.report?.series ?? [], scene.profile && chosenFinding(scene)?.place === place];
  const series = all[finding.series];
  const sites = [...dataRows(finding), ...processRows(finding), ...siteRows("first touched in", finding.first_touch ?? []),
    ...siteRows("running meanwhile", finding.method === "sampled" ? [] : finding.functions)];
  const select = () => actions.change({ chips, range: range[0] < Infinity ? range : null, finding: scene.profile && place ? String(place) : "" });
  const key = `${finding.kind} ${finding.start} ${scene.profile ? place : chips[0]}`;
  return make("div", { class: `finding ${isPast ? "past" : ""} ${isChosen ? "chosen" : ""}` },
    make("button", { class: "plain", "data-key": key, title: `${what}. Select its chips and its time.`, onclick: select },
      make("span", {}, make("strong", {}, label[0].toUpperCase() + label.slice(1), data && " in ", data && make("code", {}, data.name)), `: ${what}`),
      range[0] < Infinity && make("span", { class: "when" }, spanText(scene.outline.runs, ...range))),
    make("details", {}, make("summary", { "aria-label": `Details of ${label}` }, "Details"),
      make("p", { class: "narrow" }, `${what}${range[0] < Infinity ? `, ${spanText(scene.outline.runs, ...range)}` : ""}.`),
      all.length > 1 && make("p", {}, "In ", make("code", {}, series.command ?? `run ${finding.first_run + 1}`)),
      series?.run_count > 1 && make("p", {}, `Found in ${finding.runs} of ${series.run_count} runs; the figures are of the first of those.`),
      evidence && make("p", {}, `${evidence}.`),
      finding.ranks && make("p", {}, `MPI ranks: ${finding.ranks}`),
      sites.length > 0 && make("table", {}, make("tbody", {}, ...sites)),
      make("p", { class: "faint" }, `Measured: ${finding.measured}. Inferred: ${finding.inferred}.`),
      make("p", {}, `${finding.cost_text ?? ""} ${finding.advice}`.trim())));
}

/**
 * @param {Scene} scene
 * @param {PlacedFinding[]} findings
 * @param {Actions} actions
 * @returns {HTMLElement}
 */
function findingList(scene, findings, actions) {
  const cards = findings.map((finding) => findingCard(scene, finding, actions));
  return make("div", {}, ...cards.slice(0, MAX_OPEN_FINDINGS), cards.length > MAX_OPEN_FINDINGS &&
    make("details", {}, make("summary", { class: "faint" }, `${cards.length - MAX_OPEN_FINDINGS} more`), ...cards.slice(MAX_OPEN_FINDINGS)));
}

/**
 * Kinds of which the same is said share a line.
 * @param {PlacedFinding[]} findings
 * @param {Series} series
 * @returns {HTMLElement[]}
 */
function otherKinds(findings, { command, why_not_judged: reasons, found, run_count }) {
  /** @type {Map<string, string[]>} */
  const groups = new Map();
  for (const kind of kindsOf(found).filter((name) => !findings.some((each) => each.kind === name))) {
    const hint = !command && /-M|counts alone/.test(reasons[kind] ?? "") ? HINTS[kind] : "";
    const remark = `${reasons[kind] ?? (found[kind] && run_count > 1 ? `seen in only ${found[kind]} of ${run_count} runs` : "nothing found")}${hint ?? ""}`;
    groups.set(remark, [...(groups.get(remark) ?? []), kind]);
  }
  return [...groups].map(([remark, kinds]) => make("li", {}, make("strong", {}, kinds.join(", ")),
    ...`: ${remark}`.split(/(-M [\w,]*\w)/).map((part, i) => (i % 2 ? make("code", { class: "option" }, part) : part))));
}

/**
 * @param {Scene} scene
 * @param {PlacedFinding[]} findings those that are not past
 * @returns {string}
 */
function headline({ report, outline, view }, findings) {
  const unjudged = new Set(report?.series.flatMap((series) => Object.keys(series.why_not_judged))).size;
  const kinds = kindsOf(report?.series[0]?.found ?? {}).length;
  const when = !report?.episodes ? "" : view.pause !== null || view.range ? `At ${timeText(runAt(outline.runs, outline.end), outline.end, 0)}: ` : "Now: ";
  if (findings.length) return `${when}${findings.length} finding${findings.length > 1 ? "s" : ""}`;
  if (!report?.series.length || unjudged === kinds) return `${when}Not judged`;
  return when + (unjudged ? `No finding, but ${unjudged} of ${kinds} kinds cannot be judged` : "Nothing found");
}

/**
 * @param {Scene} scene
 * @param {PlacedFinding[]} findings
 * @returns {import("./dom.js").Child[]}
 */
function remarksOf({ report }, findings) {
  if (!report) return [NO_LONGER_KEPT];
  const judged = findings.filter(({ range }) => report.start === undefined || range[1] > report.start);
  const remarks = report.series.flatMap((series, i) => [
    report.series.length > 1 && make("p", {}, make("code", {}, series.command ?? "numachip stat")),
    make("ul", {}, ...otherKinds(judged.filter((each) => each.series === i), series)),
    make("p", { class: "notes" }, series.notes.join(" ")),
  ]);
  return findings.length ? [make("details", {}, make("summary", {}, "Other kinds, and notes"), ...remarks)] : remarks;
}

/**
 * For each cause, the times at which the same chips had it.
 * @param {Scene} scene
 * @param {Actions} actions
 * @returns {(HTMLElement | false)[]}
 */
function markCards(scene, actions) {
  return CAUSES.map(({ bit, name, color, effect }) => {
    /** @type {{range: Range, chips: string, isRough: boolean}[]} */
    const spans = [];
    for (const { start, end, chips, causes, intervals: merged } of scene.intervals) {
      const marked = chips.filter((_, i) => causes[i] & bit);
      if (!marked.length) continue;
      const [last, text] = [spans.at(-1), chipsText(marked)];
      if (last?.chips === text && start <= last.range[1] + SLACK) last.range[1] = end;
      else spans.push({ range: [start, end], chips: text, isRough: merged > 1 });
    }
    return spans.length > 0 && make("div", { class: "mark", style: `border-color: ${color}` },
      make("p", {}, make("strong", {}, name), `: ${effect}.`),
      make("p", {}, spans.length > MAX_SPANS && `${spans.length - MAX_SPANS} earlier times; `,
        ...spans.slice(-MAX_SPANS).flatMap(({ range, chips, isRough }, i) =>
          [`${i ? "; " : ""}${chips}, ${isRough ? "within " : ""}`, timeButton(scene, range, actions)])));
  });
}

/**
 * @param {Scene} scene
 * @param {Actions} actions
 */
export function showFindings(scene, actions) {
  const [series, findings] = [scene.report?.series ?? [], placedFindings(scene)];
  const [present, past] = [false, true].map((wanted) => findings.filter(({ isPast }) => isPast === wanted));
  const command = series.length === 1 && series[0].command;
  patch(element("findings"), [
    make("h2", {}, headline(scene, present), command && " in ", command && make("code", {}, command)),
    findingList(scene, present, actions),
    make("div", { id: "earlier" }, past.length > 0 && make("h3", {}, "Earlier"), findingList(scene, past, actions)),
    make("div", { id: "marks" }, ...markCards(scene, actions)),
    make("div", { class: "faint" }, ...remarksOf(scene, findings)),
  ]);
}

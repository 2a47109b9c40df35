// SPDX-License-Identifier: GPL-2.0
// The top of the page: what numachip has found, what it cannot judge, and which counts are not exact.

import { element, make, patch } from "./dom.js";
import { NO_LONGER_KEPT, UNITS, chipsText, spanText, valueText } from "./format.js";
import { CAUSES, SLACK } from "./intervals.js";

/** @typedef {import("./picture.js").Scene} Scene */
/** @typedef {import("./intervals.js").Range} Range */
/** @typedef {import("./view.js").Actions} Actions */
/** @typedef {{name?: string, function?: string, object: string | null, file: string | null, line: number | null}} Place */
/** @typedef {Place & {share?: number, bytes?: number, caller?: Place | null, mapping?: string | null}} BlamedSite */
/** @typedef {{pid: number, command: string, share: number, rank: number | null} & Record<"user" | "cgroup" | "job" | "arguments", string | null>} Process */
/** @typedef {BlamedSite & {offset: number | null, member: string | null, writes: boolean, chips: string}} User */
/** @typedef {{title: string, share: number, samples: number, users: User[]}} Data */
/**
 * @typedef {{kind: string, what: string, start: number, end: number, series: number, runs: number, first_run: number,
 *   evidence: string | null, measured: string, inferred: string, advice: string, functions: BlamedSite[], first_touch?: BlamedSite[],
 *   processes: Process[], candidates: boolean, ranks: string | null, label: string, method: string, cost_text: string | null, data: Data[]}} Finding
 */
/**
 * @typedef {{command: string | null, runs: {kinds: string[], spans: Range[]}[], run_count: number, averaged: number, found: Record<string, number>,
 *   notes: string[], why_not_judged: Record<string, string>,
 *   chips: ({chip: number | string, causes: string[]} & Record<"metrics" | "counts", Record<string, number | null>>)[]}} Series a group of runs
 */
/** @typedef {{findings: Finding[], series: Series[], start?: number, end?: number}} Report as from "numachip report --json" */

const KINDS = ["placement", "sharing", "capacity", "migration", "neighbour"];
const MAX_SITES = 3;
const MIN_SHOWN = 0.05;
const MAX_SPANS = 6;

/** @type {Record<string, string>} what to add to counts alone */
const HINTS = {
  sharing: ", or -M overview,invalidation_rate, which keeps these charts",
  capacity: "; -M overview,eviction_rate shows the evictions",
};

/**
 * A kind that the daemon has found in the last minute is not given again for its whole history.
 * @param {Scene} scene
 * @returns {(Finding & {range: Range, isPast: boolean, of: Series})[]}
 */
export function placedFindings({ reports, outline }) {
  return reports.flatMap((report, i) => report.findings
    .filter(({ kind }) => !i || !reports[0].findings.some((recent) => recent.kind === kind))
    .map((finding) => {
      const origin = report.start ?? outline.runs[finding.first_run]?.origin;
      /** @type {Range} */
      const range = [origin + finding.start, origin + finding.end];
      return { ...finding, range, isPast: i > 0, of: report.series[finding.series] };
    }));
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
function whereText({ file, line, object }) {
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
 * @param {Scene} scene
 * @param {Actions} actions
 * @returns {HTMLElement[]}
 */
function findingCards(scene, actions) {
  return placedFindings(scene).map((finding) => {
    const { label, what, range, isPast, evidence, of: series } = finding;
    const sites = [...dataRows(finding), ...processRows(finding), ...siteRows("first touched in", finding.first_touch ?? []),
      ...siteRows("running meanwhile", finding.method === "sampled" ? [] : finding.functions)];
    return make("div", { class: `finding ${isPast ? "past" : ""}` },
      make("div", {}, make("h3", {}, `${isPast ? "Earlier, " : ""}${isPast ? label : label[0].toUpperCase() + label.slice(1)}: ${what}`), " ", range[0] < Infinity && timeButton(scene, range, actions)),
      scene.reports[0].series.length > 1 && make("p", {}, "In ", make("code", {}, series.command ?? `run ${finding.first_run + 1}`)),
      series.run_count > 1 && make("p", {}, `Found in ${finding.runs} of ${series.run_count} runs; the figures are of the first of those.`),
      evidence && make("p", {}, `${evidence}.`),
      finding.ranks && make("p", {}, `MPI ranks: ${finding.ranks}`),
      sites.length > 0 && make("table", {}, make("tbody", {}, ...sites)),
      make("p", { class: "faint" }, `Measured: ${finding.measured}. Inferred: ${finding.inferred}.`),
      make("p", {}, `${finding.cost_text ?? ""} ${finding.advice}`.trim()));
  });
}

/**
 * Kinds of which the same is said share a line.
 * @param {Report[]} reports
 * @param {Series} series
 * @param {number} index
 * @returns {HTMLElement[]}
 */
function otherKinds([{ findings }, earlier], { command, why_not_judged: reasons, found, run_count }, index) {
  /** @type {Map<string, string[]>} */
  const groups = new Map();
  for (const kind of KINDS.filter((name) => !findings.some((each) => each.kind === name && each.series === index))) {
    const hint = !command && /-M|counts alone/.test(reasons[kind] ?? "") ? HINTS[kind] : "";
    const absence = earlier?.findings.some((each) => each.kind === kind) ? "not found in the last minute" : "nothing found";
    const remark = `${reasons[kind] ?? (found[kind] ? `seen in only ${found[kind]} of ${run_count} runs` : absence)}${hint ?? ""}`;
    groups.set(remark, [...(groups.get(remark) ?? []), kind]);
  }
  return [...groups].map(([remark, kinds]) => make("li", {}, make("strong", {}, kinds.join(", ")),
    ...`: ${remark}`.split(/(-M [\w,]*\w)/).map((part, i) => (i % 2 ? make("code", { class: "option" }, part) : part))));
}

/**
 * @param {Scene} scene
 * @returns {string}
 */
function headline({ reports: [report], outline }) {
  if (!report?.series.length) return "Not judged";
  const when = report.start === undefined ? "" : `, ${spanText(outline.runs, report.start, Number(report.end))}`;
  const unjudged = new Set(report.series.flatMap((series) => Object.keys(series.why_not_judged))).size;
  if (report.findings.length) return `${report.findings.length} finding${report.findings.length > 1 ? "s" : ""}${when}`;
  if (unjudged === KINDS.length) return `Not judged${when}`;
  return `${unjudged ? `No finding, but ${unjudged} of ${KINDS.length} kinds cannot be judged` : "Nothing found"}${when}`;
}

/**
 * @param {Scene} scene
 * @returns {import("./dom.js").Child[]}
 */
function remarksOf({ reports }) {
  const [report] = reports;
  if (!report) return [NO_LONGER_KEPT];
  return report.series.flatMap((series, i) => [
    report.series.length > 1 && make("p", {}, make("code", {}, series.command ?? "numachip stat")),
    make("ul", {}, ...otherKinds(reports, series, i)),
    make("p", { class: "notes" }, series.notes.join(" ")),
  ]);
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
  const series = scene.reports[0]?.series ?? [];
  const command = series.length === 1 && series[0].command;
  patch(element("findings"), [
    make("h2", {}, headline(scene), command && " in ", command && make("code", {}, command)),
    make("div", {}, ...findingCards(scene, actions)),
    make("div", { id: "marks" }, ...markCards(scene, actions)),
    make("div", { class: "faint" }, ...remarksOf(scene)),
  ]);
}

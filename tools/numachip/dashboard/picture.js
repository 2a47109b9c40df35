// SPDX-License-Identifier: GPL-2.0
// All the data that is on the screen at one time.

import { SLACK, isLive, intervalsIn } from "./intervals.js";
import { columnsOf, sumOf, withReported } from "./sums.js";

/** @typedef {import("./intervals.js").Column} Column */
/** @typedef {import("./intervals.js").Outline} Outline */
/** @typedef {import("./intervals.js").Range} Range */
/** @typedef {import("./intervals.js").Interval} Interval */
/**
 * @typedef {object} Picture
 * @property {Outline} outline
 * @property {import("./intervals.js").Catalog} catalog
 * @property {Interval[]} intervals
 * @property {number} run the last in the range
 * @property {Interval | undefined} latest its last interval in the range
 * @property {import("./sums.js").Sum | undefined} sum what the table and the bars show
  * @property {import("./findings.js").Report | undefined} report
 * @property {import("./weights.js").Profile | undefined} profile
 * @property {Pick<import("./view.js").View, "range" | "value">} asked what it was taken for
 */
/**
 * A picture as the user has chosen to see it.
 * @typedef {Picture & {view: import("./view.js").View, range: Range, allChips: number[], chips: number[],
 *   columns: Column[], column: Column | undefined, roles: import("./intervals.js").Roles, colors: Map<number, string>}} Scene
 */

/** What the daemon judges, unless it is asked for a range. */
const RECENT_SECONDS = 60;

// Okabe and Ito's colours, with grey for their black.
export const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8ae1c", "#8a8a8a"];

/**
 * @param {Outline} outline
 * @returns {import("./intervals.js").Run[]} without those lives of a daemon of which nothing is left
 */
function keptRuns({ runs, start }) {
  return runs.filter(({ whole }, i) => i === runs.length - 1 || whole.end > start);
}

/**
 * @param {Outline} outline
 * @returns {import("./intervals.js").Roles} those that any of its runs has
 */
function allRoles(outline) {
  return Object.assign({}, ...keptRuns(outline).map(({ roles }) => roles));
}

/**
 * @param {Outline} outline
 * @param {string} name
 * @returns {Column | undefined} that one, or else the last run's bandwidth, first metric or first event
 */
export function chosenColumn(outline, name) {
  const { columns = [], roles } = outline.runs.at(-1) ?? {};
  return columnsOf(keptRuns(outline)).find((column) => column.name === name) ?? columns.find((column) => column.name === roles?.bandwidth?.column) ??
    columns.find(({ is_event }) => !is_event) ?? columns[0];
}

/**
 * @param {Outline} outline
 * @param {string} value
 * @returns {string[]} the columns that are drawn over time
 */
export function drawnNames(outline, value) {
  const { hit_ratio, requests_in, requests_out } = allRoles(outline);
  return [...new Set([hit_ratio?.column, requests_in?.column, requests_out?.column, chosenColumn(outline, value)?.name].flatMap((name) => name ?? []))];
}

/**
 * @param {import("./sources.js").Source} source
 * @param {Outline} outline
 * @param {Range | null} range
 * @param {Picture["report"]} report
 * @returns {Promise<Picture["sum"]>} the range's; or else the daemon's since its start, or the report's mean for the last run
 */
async function takeSum(source, outline, range, report) {
  const { runs } = outline;
  const last = runs[runs.length - 1];
  if (isLive(outline) && (!range || (range[0] <= last.whole.start + SLACK && range[1] >= last.whole.end - SLACK))) return sumOf([last.whole], runs);
  const parts = (await source.parts(range)).filter(({ run }) => run < runs.length && (range || runs[run].series === last.series));
  const sum = sumOf(parts, runs);
  return range || !sum || !report ? sum : withReported(sum, report.series[last.series], last);
}

/**
 * @param {import("./sources.js").Source} source
 * @param {Outline} outline the source's, as it is now or as it was at a pause
 * @param {import("./view.js").View} view
 * @returns {Promise<Picture>}
 */
export async function takePicture(source, outline, { range: zoom, pause, value }) {
  /** @type {(Range | null)[]} */
  const [range, judged] = zoom || pause === null || !isLive(outline) ? [zoom, zoom] : [[outline.start, outline.end], [outline.end - RECENT_SECONDS, outline.end]];
  const [found, report, profile] = await Promise.all([source.intervals(range, drawnNames(outline, value)), source.report(judged), source.profile()]);
  const intervals = found.filter(({ run }) => run < outline.runs.length);
  const [last, picture] = [intervals.at(-1), { outline, catalog: source.catalog, intervals, report, profile, asked: { range: zoom, value } }];
  if (!last) return { ...picture, run: outline.runs.length - 1, latest: undefined, sum: undefined };

  const [ends, sum] = await Promise.all([source.parts([last.end - 3 * SLACK, last.end]), takeSum(source, outline, range, report)]);
  return { ...picture, run: last.run, latest: ends.findLast(({ run }) => run === last.run), sum };
}

/**
 * A chip keeps its colour as others are chosen, unless there are too many for each to have one.
 * @param {number[]} allChips
 * @param {number[]} chips
 * @returns {Map<number, string>}
 */
function colorsOf(allChips, chips) {
  const named = allChips.length <= PALETTE.length ? allChips : chips;
  return new Map(named.map((chip, i) =>
    [chip, named.length <= PALETTE.length ? PALETTE[i] : `hsl(${Math.round(165 + (95 * i) / named.length)}, 48%, 54%)`]));
}

/**
 * @param {Picture} picture
 * @param {import("./view.js").View} view
 * @returns {Scene}
 */
export function sceneOf(picture, view) {
  const { outline } = picture;
  const range = view.range ?? [outline.start, outline.end];
  const allChips = [...new Set(keptRuns(outline).flatMap(({ whole }) => whole.chips))].sort((a, b) => a - b);
  const chosen = allChips.filter((chip) => view.chips.includes(chip));
  const chips = chosen.length ? chosen : allChips;
  const [columns, roles] = [columnsOf(keptRuns(outline)), allRoles(outline)];
  const intervals = view.range ? intervalsIn(picture.intervals, range) : picture.intervals;
  return { ...picture, intervals, view, range, allChips, chips, columns, roles, column: chosenColumn(outline, picture.asked.value), colors: colorsOf(allChips, chips) };
}

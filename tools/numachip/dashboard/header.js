// SPDX-License-Identifier: GPL-2.0
// What the page says of itself: where its data is from, and whether that is all of it.

import { element, make, patch } from "./dom.js";
import { chipsText, dateText, runAt, spanText, timeText } from "./format.js";
import { isLive } from "./intervals.js";

/** @typedef {import("./app.js").State} State */
/** @typedef {import("./picture.js").Scene} Scene */

const CONNECTION_TEXTS = { lost: "Connection lost; trying again…", slow: "No answer yet, so this is out of date…", up: "" };

/**
 * It changes only when the state does, as a screen reader says it each time.
 * @param {State} state
 * @returns {string}
 */
function statusText({ served, connection, view }) {
  const outline = served?.outline;
  if (connection !== "up") return CONNECTION_TEXTS[connection];
  if (!outline) return "Connecting…";
  if (!isLive(outline)) return `Replay of ${outline.file}${outline.runs.length > 1 ? ` · ${outline.runs.length} runs` : ""}`;
  if (view.pause !== null) return "Paused";
  return view.range ? "Zoomed in, and not moving" : "Live";
}

/**
 * @param {Scene} scene
 * @returns {string}
 */
function scopeText({ outline: { runs }, range, view, chips, allChips, intervals }) {
  if (!intervals.length && !view.range) return "";
  const when = [dateText(runAt(runs, range[0]), range[0]), spanText(runs, ...range)].filter(Boolean).join(", ");
  const which = chips.length < allChips.length ? `${chipsText(chips)} of ${allChips.length}` : `${chips.length} chip${chips.length > 1 ? "s" : ""}`;
  return `${view.range ? "Zoom: " : ""}${when} · ${which}${view.pid && ` · process ${view.pid}`}`;
}

/**
 * @param {State} state
 * @returns {string}
 */
export function noticeText({ served }) {
  const outline = served?.outline;
  const { runs = [], problem, file, start = 0 } = outline ?? {};
  const [before, last] = runs.slice(-2);
  const hasRestarted = isLive(outline) && last && before.whole.end > start;
  return [
    problem && `${runs.length ? "" : "Cannot show "}${file}: ${problem}.`,
    hasRestarted && `The daemon restarted at ${timeText(last, last.zero, 0)}, and its totals began again. Of the time before, this page has only what it was charting.`,
  ].filter(Boolean).join(" ");
}

/**
 * @param {Scene} scene
 */
function showRunMenu({ outline, sum, view }) {
  const [{ runs }, menu] = [outline, element("run")];
  menu.hidden = runs.length < 2 || isLive(outline);
  if (menu.hidden) return;
  patch(menu, [
    make("option", { value: "" }, "Choose a run…"),
    ...runs.map(({ command }, i) => make("option", { value: i }, `Run ${i + 1}${command ? `: ${command}` : ""}`)),
  ]);
  menu.value = view.range && sum?.runs.length === 1 ? String(sum.run) : "";
}

/**
 * @param {State} state
 * @param {Scene | null} scene
 */
export function showHeader(state, scene) {
  const { served, connection, view, dismissed } = state;
  const outline = served?.outline;
  const [file, isStale] = [outline?.file, connection !== "up"];
  const header = /** @type {HTMLElement} */ (document.querySelector("header"));
  const isNarrowed = Boolean(view.range || view.chips.length || view.hide.length || view.pid || view.frame);
  const [notice, title] = [noticeText(state), `${isStale ? "Out of date · " : ""}${file ? `${file} · ` : ""}NumaChip`];

  if (document.title !== title) document.title = title;
  header.classList.toggle("lost", isStale);
  header.classList.toggle("narrowed", isNarrowed);
  patch(element("status"), [statusText(state)]);
  patch(element("scope"), [scene && scopeText(scene)]);
  patch(element("notice"), [notice]);
  patch(element("pause"), [view.pause === null ? "Pause" : "Resume"]);
  element("notice").parentElement.hidden = !notice || notice === dismissed;
  element("unzoom").hidden = !isNarrowed;
  element("pause").hidden = !isLive(outline);
  if (scene) showRunMenu(scene);
}

/**
 * A section whose data is not yet that of the view says so, in the place of that data.
 * @param {State} state
 */
export function showOwed({ picture, view, connection }) {
  /** @type {Record<string, string | false | null>} */
  const owed = {
    value: picture && picture.asked.value !== view.value && (view.value || "the default value"),
    range: picture && String(picture.asked.range) !== String(view.range) && (view.range ? "the counts of this zoom" : "the counts of the whole time"),
  };
  for (const section of document.querySelectorAll("[data-needs]")) {
    const what = owed[String(section.getAttribute("data-needs"))];
    const note = section.querySelector(".owed") ?? section.appendChild(make("p", { class: "owed" }));
    section.classList.toggle("waiting", Boolean(what));
    patch(note, [what && (connection === "up" ? `Fetching ${what}…` : `Could not fetch ${what}; trying again…`)]);
  }
}

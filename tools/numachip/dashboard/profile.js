// SPDX-License-Identifier: GPL-2.0
// Which pictures a recorded program has, and why it lacks the others.

import { showCacheLine } from "./cacheline.js";
import { element, make, patch, setAbsent } from "./dom.js";
import { Fetches } from "./fetches.js";
import { chosenFinding } from "./findings.js";
import { Flame } from "./flame.js";
import { Parts } from "./parts.js";
import { showSource } from "./source.js";
import { ANY } from "./weights.js";

/** @typedef {import("./picture.js").Scene} Scene */

const NEEDS_RECORDING = "Counts alone cannot show this. It takes a recording from numachip record.";
const NEEDS_OPS = "This takes samples of ops (IBS), of which the recording has none or too few.";
const TOO_LARGE = "The recording has too many commands or findings for the page to hold its pictures. Choose one run with numachip report --html --run.";

/**
 * @param {Scene} scene
 * @param {number} run
 * @returns {string} empty unless the zoom leaves that run out
 */
function whyOtherRun({ outline: { runs }, view: { range } }, run) {
  const whole = runs[run]?.whole;
  return runs.length > 1 && range && !(whole && range[0] < whole.end && range[1] > whole.start) ?
    `The page has this only for run ${run + 1}. For another, use numachip report --html --run.` : "";
}

/**
 * @param {string} id
 * @param {import("./dom.js").Child[]} children
 */
function setTitle(id, ...children) {
  patch(element(id).querySelector("h2"), children);
}

export class ProfileViews {
  /** @param {import("./view.js").Actions} actions */
  constructor(actions) {
    this.actions = actions;
    this.parts = new Parts("parts", actions);
    this.fetches = new Fetches("fetches", actions);
    this.flame = new Flame(actions);
    for (const id of ["line", "source"]) element(id).append(make("p", { class: "absent" }), make("div", { class: "body" }));
    element("rows").onchange = () => actions.change({ rows: element("rows").value });
  }

  /**
   * @param {Scene} scene
   * @param {string} lack what all of them lack, or ""
   */
  #showFinding(scene, lack) {
    const finding = chosenFinding(scene);
    const details = finding && scene.profile?.findings[finding.place];
    const [run, name] = [finding?.first_run ?? 0, details?.data];
    const common = lack || (finding ? whyOtherRun(scene, run) : "This is drawn for a finding, and there is none.") ||
      (finding?.kind === "neighbour" || finding?.kind === "remote" ? "This finding blames none of the program's code or data." : "");
    const sampled = common || (finding?.method === "sampled" ? "" : NEEDS_OPS);
    const bodyOf = (/** @type {string} */ id) => element(id).querySelector(".body");

    setTitle("line", "The cache line", name && " of ", name && make("code", {}, name));
    setTitle("parts", name ? "Who uses " : "Who uses the data", name && make("code", {}, finding?.data.find((each) => each.name === name)?.title ?? name), ", and where it lies");
    const has = {
      line: setAbsent(element("line"), sampled || (details?.users.length ? "" : finding?.kind === "sharing" ? "No sample shows the bytes of one of the program's lines." : "This finding is not of shared lines.")),
      parts: this.parts.setAbsent(sampled || (details?.part_count ? "" : "This is for the program's own data of 256 KiB or more.")),
      source: setAbsent(element("source"), common || (details?.source.length ? "" : "The code has no line numbers. Build it with -g.")),
    };
    element("advice").hidden = !finding || Boolean(lack);
    patch(element("advice"), [finding?.cost_text && `${finding.cost_text} `, make("strong", {}, finding?.advice)]);
    if (!details) return;
    if (has.line) showCacheLine(bodyOf("line"), scene, run, details, this.actions);
    if (has.source) showSource(bodyOf("source"), scene, run, details);
    if (has.parts) this.parts.show(scene, run, details);
  }

  /** @param {Scene} scene */
  show(scene) {
    const { outline: { runs }, profile, run, view } = scene;
    const series = (view.range ? undefined : chosenFinding(scene)?.series) ?? runs[run].series;
    const stacks = profile?.series[series];
    const lack = !profile || !scene.report?.series[series]?.command ? NEEDS_RECORDING : stacks ? "" : TOO_LARGE;
    const common = lack || whyOtherRun(scene, Number(stacks?.run));
    const hasHomes = stacks?.misses.some((interval) => interval.some((home, i) => i % 6 === 3 && home !== ANY));
    const ofRun = !common && runs.length > 1 && `, in run ${Number(stacks?.run) + 1}`;

    setTitle("fetches", "Who fetches from whom", ofRun);
    setTitle("flame", "Flame graph", ofRun);
    // A chart takes its size from the page, so every section is placed before any is drawn.
    const has = {
      fetches: this.fetches.setAbsent(common || (hasHomes ? "" : `No sample of an op (IBS) in ${runs.length > 1 ? `run ${Number(stacks?.run) + 1}` : "the recording"} has missed the remote cache.`)),
      flame: this.flame.setAbsent(common || (stacks?.cpu_time.length || stacks?.misses.length ? "" : "The recording has no samples of the program.")),
    };
    this.#showFinding(scene, lack);
    element("rows").hidden = true;
    element("thinned").hidden = !profile || ![...profile.series, ...profile.findings].some(({ thinned }) => thinned);
    if (stacks && has.fetches) this.fetches.show(scene, stacks);
    if (stacks && has.flame) this.flame.show(scene, stacks);
  }
}

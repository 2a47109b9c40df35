// SPDX-License-Identifier: GPL-2.0
// The dashboard's one state, and all that changes it.

import { Charts } from "./charts.js";
import { copyText, element } from "./dom.js";
import { Embedded } from "./embedded.js";
import { showFindings } from "./findings.js";
import { noticeText, showHeader, showOwed } from "./header.js";
import { SLACK, isLive } from "./intervals.js";
import { drawnNames, sceneOf, takePicture } from "./picture.js";
import { ProfileViews } from "./profile.js";
import { Unreachable, server } from "./remote.js";
import { connect } from "./sources.js";
import { showTable, tableText } from "./table.js";
import { followTheme } from "./theme.js";
import { hashOf, parseView, toggled } from "./view.js";

/** @typedef {import("./sources.js").Source} Source */
/** @typedef {import("./view.js").View} View */
/** @typedef {import("./picture.js").Picture} Picture */
/**
 * @typedef {object} State
 * @property {Source | null} served what the daemon gives, or what the page came with
 * @property {"up" | "slow" | "lost"} connection to the server
 * @property {View} view
 * @property {Picture | null} picture
 * @property {Picture | null} paused the one that the page stood still on, which the daemon may no longer have
 * @property {boolean} isOwed whether the view has asked for a picture that has not come yet
 * @property {string} dismissed the notice that the user has closed
 */

const [FASTEST_POLL_MS, SLOWEST_POLL_MS] = [500, 2000];
/** The page rests this many times as long as an update has taken, but no longer than that. */
const [REST_FACTOR, MAX_REST_MS] = [2, 5000];
/** After this long without a whole answer, the page no longer calls itself live. */
const SLOW_MS = 10000;

const embedded = element("data") && new Embedded(element("data").textContent);
/** @type {State} */
const state = {
  served: embedded,
  connection: "up",
  view: parseView(location.hash || (embedded?.hash ?? "")),
  picture: null,
  paused: null,
  isOwed: true,
  dismissed: "",
};

/** @type {import("./view.js").Actions} */
const actions = {
  change: changeView,
  zoom: (range) => changeView({ range }),
  toggleChip: (chip) => changeView({ chips: toggled(state.view.chips, chip) }),
  toggleSeries: (name) => changeView({ hide: toggled(state.view.hide, name) }),
};
const [charts, profileViews] = [new Charts(actions), new ProfileViews(actions)];

/** @returns {import("./picture.js").Scene | null} */
function currentScene() {
  const scene = state.picture && sceneOf(state.picture, state.view);
  return scene?.column ? scene : null;
}

function renderHeader() {
  showHeader(state, currentScene());
  showOwed(state);
}

async function render() {
  const scene = currentScene();
  renderHeader();
  /** @type {HTMLElement} */ (document.querySelector("main")).hidden = !scene;
  if (!scene?.column) return;
  showFindings(scene, actions);
  showTable(scene, actions);
  profileViews.show(scene);
  await charts.show(scene, scene.column);
}

/** @param {State["connection"]} connection */
function setConnection(connection) {
  state.connection = connection;
  renderHeader();
}

function noteSilence() {
  if (state.connection === "up") setConnection("slow");
}

/** @param {unknown} error */
function noteLoss(error) {
  if (!(error instanceof Unreachable)) throw error;
  setConnection("lost");
}

/**
 * @template T
 * @param {Promise<T>} answer from the server, which the page says it is waiting for if that takes long
 * @returns {Promise<T>}
 */
function watched(answer) {
  const watchdog = setTimeout(noteSilence, SLOW_MS);
  return answer.finally(() => clearTimeout(watchdog));
}

/**
 * @param {Source} source
 * @param {View} view
 * @returns {Promise<Picture>} with a pause, that of the time when the page was paused, and its findings
 */
async function pictureFor(source, view) {
  const { outline } = source;
  const paused = Math.abs(Number(state.paused?.outline.end) - Number(view.pause)) < SLACK ? state.paused : null;
  if (view.pause === null || !isLive(outline)) return takePicture(source, outline, view);
  if (paused && !view.range && !paused.asked.range && paused.asked.value === view.value) return paused;
  const picture = await takePicture(source, paused?.outline ?? { ...outline, end: view.pause }, view);
  return paused && picture.report ? { ...picture, report: { ...picture.report, episodes: paused.report?.episodes } } : picture;
}

let latestRequest = 0;

/** Get the picture that the view asks for. */
async function load() {
  const { served: source, view } = state;
  const request = ++latestRequest;
  if (!source) return;
  const picture = await watched(pictureFor(source, view));
  if (request !== latestRequest) return;
  // What the daemon has dropped since is still worth seeing over time.
  const kept = !picture.intervals.length && state.picture?.asked.value === view.value && currentScene()?.intervals;
  state.picture = kept ? { ...picture, intervals: kept } : picture;
  state.isOwed = false;
  await render();
}

/** If the picture cannot be had, the page says so, and the next poll tries again. */
function requestPicture() {
  state.isOwed = true;
  return load().catch(noteLoss);
}

/** @param {View} view */
function showView(view) {
  const asked = (/** @type {View} */ { range, value, pause }) => hashOf({ ...parseView(""), range, value, pause });
  const needsPicture = asked(view) !== asked(state.view);
  state.view = view;
  getSelection()?.removeAllRanges();
  if (needsPicture) requestPicture();
  render();
}

/**
 * Back goes to the view before. The letters of one search are one step.
 * @param {Partial<View>} change
 */
function changeView(change) {
  const view = { ...state.view, ...change };
  const address = hashOf(view) || (embedded?.hash.length > 1 ? "#all" : location.pathname + location.search);
  if (hashOf(view) !== hashOf(state.view)) history[change.search !== undefined && state.view.search ? "replaceState" : "pushState"](null, "", address);
  showView(view);
}

/** @returns {boolean} whether what the daemon has now would change the screen */
function isFollowing() {
  const { view, picture } = state;
  const isZoomedIntoPast = view.range && picture && view.range[1] <= picture.outline.end;
  return !picture || (view.pause === null && !isZoomedIntoPast);
}

async function catchUp() {
  const served = await connect(state.served);
  if (served !== state.served) Object.assign(state, { served, picture: null, paused: null, isOwed: true });
  renderHeader();

  const { view, picture, isOwed, connection } = state;
  const isNew = served.outline.end !== picture?.outline.end || served.outline.started !== picture.outline.started;
  // What has not been fetched is gone if the daemon restarts.
  if (isLive(served.outline) && (!isFollowing() || view.range)) await served.intervals(null, drawnNames(served.outline, view.value));
  if ((isFollowing() && isNew) || (isOwed && connection === "lost")) await load();
}

/** All is well again only once the view has its picture. */
function poll() {
  return watched(catchUp()).then(() => (state.isOwed ? undefined : setConnection("up")), noteLoss);
}

async function keepPolling() {
  await poll();
  for (let took = 0; ; ) {
    const period = Math.min(Math.max(1000 * (state.served?.outline.interval ?? 0), FASTEST_POLL_MS), SLOWEST_POLL_MS);
    await new Promise((resolve) => setTimeout(resolve, Math.max(period - took, Math.min(REST_FACTOR * took, MAX_REST_MS))));
    const began = performance.now();
    if (state.connection !== "up" || isLive(state.served?.outline)) await poll();
    took = performance.now() - began;
  }
}

function showAll() {
  // The button is about to go.
  if (document.activeElement === element("unzoom")) element("link").focus();
  changeView({ range: null, chips: [], hide: [], pid: "", frame: "" });
}

element("pause").onclick = () => {
  const isPaused = state.view.pause !== null;
  if (!isPaused) state.paused = state.picture;
  changeView(isPaused ? { pause: null, range: null } : { pause: state.picture?.outline.end ?? null });
};
element("run").onchange = () => {
  const whole = state.picture?.outline.runs[element("run").value]?.whole;
  actions.zoom(whole ? [whole.start, whole.end] : null);
};
element("unzoom").onclick = showAll;
element("metric").onchange = () => changeView({ value: element("metric").value });
element("part").onchange = () => changeView({ part: element("part").value });
element("exact").onchange = () => changeView({ exact: element("exact").checked ? "1" : "" });
element("copy").onclick = () => {
  const scene = currentScene();
  if (scene) copyText(element("copy"), "Copy", tableText(scene));
};
element("link").onclick = () => copyText(element("link"), "Copy link", location.href);
element("dismiss").onclick = () => {
  state.dismissed = noticeText(state);
  element("link").focus();
  renderHeader();
};
element("skip").onclick = () => /** @type {HTMLElement | null} */ (document.querySelector("#chips ~ :not(.empty, [hidden]) .surface"))?.focus();
addEventListener("keydown", ({ key, target }) => key === "Escape" && target !== element("search") && showAll());
addEventListener("hashchange", () => showView(parseView(location.hash || (embedded?.hash ?? ""))));
addEventListener("resize", render);
server.addEventListener("silence", noteSilence);
document.addEventListener("selectionchange", () => element("held").hidden || render());

followTheme(render);
if (state.served) requestPicture();
else keepPolling();

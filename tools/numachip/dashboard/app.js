// SPDX-License-Identifier: GPL-2.0
// The dashboard's one state, and all that changes it.

import { Charts } from "./charts.js";
import { element, patch } from "./dom.js";
import { Embedded } from "./embedded.js";
import { showFindings } from "./findings.js";
import { showHeader } from "./header.js";
import { isLive } from "./intervals.js";
import { drawnNames, sceneOf, takePicture } from "./picture.js";
import { Unreachable } from "./remote.js";
import { connect } from "./sources.js";
import { showTable, tableText } from "./table.js";
import { hashOf, parseView, toggled } from "./view.js";

/** @typedef {import("./sources.js").Source} Source */
/** @typedef {import("./view.js").View} View */
/**
 * @typedef {object} State
 * @property {Source | null} served what the daemon gives, or what the page came with
 * @property {"up" | "slow" | "lost"} connection to the server
 * @property {import("./intervals.js").Outline | null} pausedAt
 * @property {View} view
 * @property {import("./table.js").TableView} table
 * @property {import("./picture.js").Picture | null} picture
 * @property {boolean} isOwed whether the view has asked for a picture that has not come yet
 */

const [FASTEST_POLL_MS, SLOWEST_POLL_MS] = [500, 2000];
/** The page rests this many times as long as an update has taken, but no longer than that. */
const [REST_FACTOR, MAX_REST_MS] = [2, 5000];
/** After this long without an answer, the page no longer calls itself live. */
const SLOW_MS = 10000;

/** @type {State} */
const state = {
  served: element("data") && new Embedded(element("data").textContent),
  connection: "up",
  pausedAt: null,
  view: parseView(location.hash),
  table: { part: "", isExact: false, sortBy: "chip", isDescending: false },
  picture: null,
  isOwed: true,
};

/** @type {import("./view.js").Actions} */
const actions = {
  zoom: (range) => changeView({ range }),
  choose: (chips) => changeView({ chips }),
  toggleChip: (chip) => changeView({ chips: toggled(state.view.chips, chip) }),
  toggleSeries: (name) => changeView({ hidden: toggled(state.view.hidden, name) }),
};
const charts = new Charts(actions);

/** @returns {import("./picture.js").Scene | null} */
function currentScene() {
  const scene = state.picture && sceneOf(state.picture, state.view);
  return scene?.column ? scene : null;
}

function renderHeader() {
  showHeader(state, currentScene());
}

function renderTable() {
  const scene = currentScene();
  if (scene) showTable(scene, state.table, actions, sortTable);
}

async function render() {
  const scene = currentScene();
  showHeader(state, scene);
  /** @type {HTMLElement} */ (document.querySelector("main")).hidden = !scene;
  if (!scene?.column) return;
  showFindings(scene, actions);
  showTable(scene, state.table, actions, sortTable);
  await charts.show(scene, scene.column);
}

/** @param {State["connection"]} connection */
function setConnection(connection) {
  state.connection = connection;
  renderHeader();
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
  const watchdog = setTimeout(() => state.connection === "up" && setConnection("slow"), SLOW_MS);
  return answer.finally(() => clearTimeout(watchdog));
}

let latestRequest = 0;

/** Get the picture that the view asks for. */
async function load() {
  const { served: source, pausedAt, view } = state;
  const request = ++latestRequest;
  if (!source) return;
  const range = view.range ?? (pausedAt && [pausedAt.start, pausedAt.end]);
  const picture = await watched(takePicture(source, pausedAt ?? source.outline, range, view.value));
  if (request !== latestRequest) return;
  // What the daemon has dropped since is still worth seeing.
  if (picture.intervals.length || !currentScene()?.intervals.length) state.picture = picture;
  state.isOwed = false;
  await render();
}

/** If the picture cannot be had, the one on the screen stays, and the next poll tries again. */
function requestPicture() {
  state.isOwed = true;
  return load().catch(noteLoss);
}

/** @param {Partial<View>} change */
function changeView(change) {
  state.view = { ...state.view, ...change };
  history.replaceState(null, "", hashOf(state.view) || location.pathname + location.search);
  getSelection()?.removeAllRanges();
  if ("value" in change) renderHeader();
  else render();
  if ("range" in change || "value" in change) requestPicture();
}

/**
 * @param {string} sortBy
 * @param {boolean} isNumber
 */
function sortTable(sortBy, isNumber) {
  changeTable({ sortBy, isDescending: sortBy === state.table.sortBy ? !state.table.isDescending : isNumber });
}

/** @param {Partial<State["table"]>} change */
function changeTable(change) {
  Object.assign(state.table, change);
  getSelection()?.removeAllRanges();
  renderTable();
}

/** @returns {boolean} whether what the daemon has now would change the screen */
function isFollowing() {
  const { pausedAt, view, picture } = state;
  const isZoomedIntoPast = view.range && picture && view.range[1] <= picture.outline.end;
  return !pausedAt && !isZoomedIntoPast;
}

async function catchUp() {
  const served = await connect(state.served);
  if (served !== state.served) Object.assign(state, { served, picture: null, pausedAt: null, isOwed: true });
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
  changeView({ range: null, chips: [], hidden: [] });
}

/** The clipboard's own interface is only for pages that come by HTTPS. */
function copyTable() {
  const scene = currentScene();
  document.addEventListener("copy", (event) => {
    if (scene) event.clipboardData?.setData("text/plain", tableText(scene, state.table));
    event.preventDefault();
  }, { once: true });
  patch(element("copy"), [document.execCommand("copy") ? "Copied" : "Cannot copy"]);
  setTimeout(() => patch(element("copy"), ["Copy"]), 2000);
}

/** @param {boolean} isToggled */
function setTheme(isToggled) {
  const { classList } = document.documentElement;
  classList.toggle("dark", isToggled ? undefined : matchMedia("(prefers-color-scheme: dark)").matches);
  try {
    if (isToggled) localStorage.theme = classList.contains("dark") ? "dark" : "light";
    if (localStorage.theme) classList.toggle("dark", localStorage.theme === "dark");
  } catch {
    // A page in a mail's preview has no storage.
  }
  render();
}

element("pause").onclick = () => {
  state.pausedAt = state.pausedAt ? null : state.picture?.outline ?? null;
  // An update that is on its way must not move the charts any more.
  latestRequest++;
  if (!state.pausedAt) actions.zoom(null);
  else if (state.isOwed) requestPicture();
  renderHeader();
};
element("run").onchange = () => {
  const whole = state.picture?.outline.runs[element("run").value]?.whole;
  actions.zoom(whole ? [whole.start, whole.end] : null);
};
element("unzoom").onclick = showAll;
element("metric").onchange = () => changeView({ value: element("metric").value });
element("part").onchange = () => changeTable({ part: element("part").value });
element("exact").onchange = () => changeTable({ isExact: element("exact").checked });
element("copy").onclick = copyTable;
element("skip").onclick = () => element("metric").focus();
element("theme").onclick = () => setTheme(true);
addEventListener("keydown", ({ key }) => key === "Escape" && showAll());
addEventListener("hashchange", () => changeView(parseView(location.hash)));
addEventListener("resize", render);
document.addEventListener("selectionchange", () => element("held").hidden || renderTable());

setTheme(false);
if (state.served) requestPicture();
else keepPolling();

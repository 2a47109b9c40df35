// SPDX-License-Identifier: GPL-2.0
// The dashboard: where its data comes from, and what each chart shows.

import { Bars, HeatMap, Lines, PALETTE, format, ramp } from "./charts.js";
import { Recording } from "./recording.js";

/** @typedef {import("./recording.js").Values} Values */
/** @typedef {import("./recording.js").Reading} Reading */
/** @typedef {{recording: Recording, state: string}} Source */

const LIVE_INTERVALS = 600;
const RETRY_MS = 1000;
const [HIT, MISS] = ["rem_hreq_ctag_hit", "rem_hreq_ctag_miss"];
const REQUESTS = ["cave_in_nonposted", "cave_out_nonposted"];
const PROBES = ["cave_in_probe", "cave_out_probe"];

/**
 * @param {string} id
 * @returns {any}
 */
const element = (id) => document.getElementById(id);

const heat = new HeatMap("heat", zoomTime);
const hits = new Lines("hits", "%", zoomTime);
const rates = new Lines("rates", "requests / s", zoomTime);
const hitsByChip = new Bars("hits-by-chip", "%", ["now", "average"]);
const requests = new Bars("requests", "requests", ["in", "out"]);
const probes = new Bars("probes", "probes", ["in", "out"]);

/** What the daemon gives us, and a file that the user has opened in its place. */
let served = { recording: new Recording(LIVE_INTERVALS), state: "Connecting…" };
/** @type {Source | null} */
let opened = null;
/** @type {ReturnType<typeof snapshot> | null} what stays on screen while paused */
let frozen = null;

/** @param {number[] | null} dateWindow */
function zoomTime(dateWindow) {
  for (const chart of [heat, hits, rates]) chart.draw({ dateWindow });
}

/** @param {Recording} recording */
function snapshot({ chips, intervals, totals, units }) {
  return { chips, units, intervals: [...intervals], totals: structuredClone(totals) };
}

/**
 * @param {Values | undefined} counts
 * @returns {number | null}
 */
function accesses(counts) {
  const [hit, miss] = [counts?.[HIT], counts?.[MISS]];
  return typeof hit === "number" && typeof miss === "number" ? hit + miss : null;
}

/**
 * @param {Values | undefined} counts
 * @returns {number | null} null, not 0 or 100, when there was no traffic
 */
function hitPercent(counts) {
  const all = accesses(counts);
  return all ? (100 * Number(counts?.[HIT])) / all : null;
}

/**
 * @param {Reading | undefined} reading
 * @param {string} event
 * @returns {number | null}
 */
function perSecond(reading, event) {
  const count = reading?.counts[event];
  return typeof count === "number" && reading?.seconds ? count / reading.seconds : null;
}

/**
 * A row for each interval, and an empty one wherever time is missing, so that lines break there.
 * @param {ReturnType<typeof snapshot>} data
 * @param {(reading: Reading | undefined) => (number | null)[]} valuesOf
 */
function overTime({ intervals, chips }, valuesOf) {
  return intervals.flatMap(({ time, seconds, chips: readings }, i) => {
    const row = [time, ...chips.flatMap((chip) => valuesOf(readings.get(chip)))];
    const isAfterGap = i > 0 && time - 1.5 * seconds > intervals[i - 1].time + 0.01;
    return isAfterGap ? [[time - seconds, ...row.slice(1).fill(null)], row] : [row];
  });
}

/**
 * @param {ReturnType<typeof snapshot>} data
 * @param {Reading} example
 */
function drawHeatMap({ chips, intervals, units }, example) {
  const menu = element("metric");
  const names = [...Object.keys(example.metrics), ...Object.keys(example.counts)];
  if (names.join() !== [...menu.options].map(({ value }) => value).join()) {
    menu.replaceChildren(...names.map((name) => new Option(name, name)));
  }

  const name = menu.value;
  const isMetric = name in example.metrics;
  const { scale, unit } = (isMetric ? units.get(name) : { scale: 1, unit: "events / s" }) ?? { scale: 1, unit: "" };
  const columns = intervals.map(({ time, seconds, chips: readings }) => ({
    start: time - seconds,
    end: time,
    values: chips.map((chip) => {
      const value = isMetric ? readings.get(chip)?.metrics[name] : perSecond(readings.get(chip), name);
      return typeof value === "number" ? value * scale : null;
    }),
  }));
  heat.setAbsent("");
  heat.show(chips, columns, unit);
}

/** @param {ReturnType<typeof snapshot>} data */
function drawCharts(data) {
  const { chips, intervals, totals } = data;
  const now = intervals.findLast((interval) => interval.chips.size === chips.length) ?? intervals.at(-1);
  if (!now) {
    for (const chart of [heat, hits, rates, hitsByChip, requests, probes]) chart.setAbsent("No data yet.");
    return;
  }

  const [example] = now.chips.values();
  const has = (/** @type {Lines | Bars} */ chart, /** @type {string[]} */ events) => {
    const found = events.every((event) => event in example.counts);
    chart.setAbsent(found ? "" : `This needs ${events.join(" and ")}, which -M overview counts.`);
    return found;
  };
  const entries = chips.map((chip, i) => ({
    key: `chip ${chip}`,
    label: `chip ${chip}`,
    color: chips.length <= PALETTE.length ? PALETTE[i] : ramp(0.2 + (0.7 * i) / chips.length),
  }));

  drawHeatMap(data, example);
  if (has(hits, [HIT, MISS])) {
    hits.update(
      overTime(data, (reading) => [hitPercent(reading?.counts)]),
      entries.map((entry) => ({ ...entry, keys: [entry.key] })),
      entries.map((entry, i) => ({ ...entry, label: `${entry.label}: ${format(accesses(now.chips.get(chips[i])?.counts))} accesses` })),
    );
  }
  if (has(rates, REQUESTS)) {
    rates.update(
      overTime(data, (reading) => REQUESTS.map((event) => perSecond(reading, event))),
      entries.flatMap(({ key, color }) => ["in", "out"].map((way) => ({ keys: [key, way], label: `${key} ${way}`, color, dashed: way === "out" }))),
      [
        { key: "in", label: "in (solid)", color: "currentColor" },
        { key: "out", label: "out (dashed)", color: "repeating-linear-gradient(90deg, currentColor 0 3px, transparent 3px 6px)" },
        ...entries,
      ],
    );
  }
  if (has(hitsByChip, [HIT, MISS])) {
    hitsByChip.show(chips, (chip) => [hitPercent(now.chips.get(chip)?.counts), hitPercent(totals.get(chip))]);
  }
  if (has(requests, REQUESTS)) requests.show(chips, (chip) => REQUESTS.map((event) => totals.get(chip)?.[event] ?? null));
  if (has(probes, PROBES)) probes.show(chips, (chip) => PROBES.map((event) => totals.get(chip)?.[event] ?? null));
}

/**
 * @param {Recording} recording
 * @returns {string} what a reader of the charts should know
 */
function caveats({ foreignVersion, badLines, cutOff, latest }) {
  const readings = [...(latest?.chips.values() ?? [])];
  const coverage = Math.min(1, ...readings.map((reading) => Math.min(...Object.values(reading.coverage).map(Number))));
  return [
    foreignVersion !== null && `This has format version ${foreignVersion}, and this page reads version 1.`,
    badLines.length && `Lines left out as not from numachip stat --json: ${badLines.length}, the first being line ${badLines[0]}.`,
    cutOff && "The last line is cut off, and is left out.",
    coverage === 0 && "Some events were not counted in the latest interval.",
    coverage > 0 && coverage < 1 && `Values are estimates: events took turns, and were counted for as little as ${Math.floor(100 * coverage)}% of the time.`,
  ].filter(Boolean).join(" ");
}

function render() {
  const { recording, state } = opened ?? served;
  element("status").textContent = `${state}${recording.totals.size ? ` · chips: ${recording.totals.size}` : ""}${frozen ? " · paused" : ""}`;
  element("notice").textContent = caveats(recording);
  element("notice").hidden = !element("notice").textContent;
  element("live").hidden = !opened;
  element("pause").setAttribute("aria-pressed", String(Boolean(frozen)));
  element("pause").textContent = frozen ? "Resume" : "Pause";
  drawCharts(frozen ?? snapshot(recording));
}

let renderIsDue = false;

/** At most one redraw a frame, however fast the data comes. */
function renderSoon() {
  if (renderIsDue || frozen || opened) return;
  renderIsDue = true;
  requestAnimationFrame(() => {
    renderIsDue = false;
    const { recording } = served;
    if (!recording.latest || recording.latest.chips.size >= recording.totals.size) render();
  });
}

/** @returns {Promise<boolean>} whether to connect again */
async function follow() {
  const connection = new AbortController();
  let watchdog = setTimeout(() => connection.abort(), 10000);
  try {
    const { ok, body, headers } = await fetch("stream", { signal: connection.signal });
    clearTimeout(watchdog);
    if (!ok || !body) return true;

    if (headers.has("Numachip-Replay")) {
      served = { recording: new Recording(), state: "Replay" };
      await served.recording.read(body);
      return false;
    }
    served.state = "Live";
    await served.recording.read(body, (whole) => {
      // A connection can die without a word.
      clearTimeout(watchdog);
      watchdog = setTimeout(() => connection.abort(), 10000 + 3000 * (served.recording.latest?.seconds ?? 3600));
      if (whole) renderSoon();
    });
  } catch (error) {
    if (!(error instanceof TypeError || error instanceof DOMException)) throw error;
  } finally {
    clearTimeout(watchdog);
  }
  return true;
}

/** @param {Source | null} source */
function switchTo(source) {
  [opened, frozen] = [source, null];
  zoomTime(null);
  render();
}

element("pause").onclick = () => {
  frozen = frozen ? null : snapshot((opened ?? served).recording);
  render();
};
element("unzoom").onclick = () => {
  for (const chart of [heat, hits, rates, hitsByChip, requests, probes]) chart.graph.resetZoom();
  render();
};
element("metric").onchange = render;
element("live").onclick = () => switchTo(null);
element("open").onclick = () => element("file").click();
element("file").onchange = async () => {
  const [file] = element("file").files;
  const recording = new Recording();
  if (!file) return;
  await recording.read(file.stream());
  element("file").value = "";
  switchTo({ recording, state: `Replay of ${file.name}` });
};
element("theme").onclick = () => {
  localStorage.theme = document.documentElement.classList.toggle("dark") ? "dark" : "light";
  render();
};

const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
document.documentElement.classList.toggle("dark", localStorage.theme ? localStorage.theme === "dark" : prefersDark);

render();
while (await follow()) {
  served.state = "Connection lost; trying again…";
  served.recording.cutOff = false;
  render();
  await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
}
render();

// SPDX-License-Identifier: GPL-2.0
// A shared line's 64 bytes: its members, and who reads or writes each.

import { make, patch, swatch } from "./dom.js";
import { whereText } from "./findings.js";
import { chipsText } from "./format.js";
import { NOTHING_SELECTED, eachSelected, samplesText } from "./weights.js";

/** @typedef {import("./weights.js").LineUser & {chips: Set<number>, threads: Set<number>, samples: number}} Use */

const LINE_BYTES = 64;
const MAX_USES = 16;
/** With more threads at the same bytes, they share a row. */
const MAX_THREADS = 4;

/**
 * @param {import("./picture.js").Scene} scene
 * @param {number} run
 * @param {import("./weights.js").Details} details
 * @returns {Use[]} an update is a write, though a few of its samples may be of its load
 */
function usesOf(scene, run, { users, line_samples }) {
  /** @type {Map<string, Use>} */
  const uses = new Map();
  const threadsAt = Array.from({ length: LINE_BYTES }, () => new Set());
  for (const { offset, thread } of users) threadsAt[offset].add(thread);
  eachSelected(scene, run, line_samples, ({ chip, key, amount }) => {
    const user = users[key];
    const name = `${user.offset} ${threadsAt[user.offset].size > MAX_THREADS || `${user.thread} ${chip}`}`;
    const use = uses.get(name) ?? { ...user, chips: new Set(), threads: new Set(), samples: 0 };
    const leader = user.writes && !use.writes ? user : use;
    uses.set(name, { ...use, ...leader, member: use.member ?? user.member, width: Math.max(use.width ?? 0, user.width ?? 0),
      chips: use.chips.add(chip), threads: use.threads.add(user.thread), samples: use.samples + amount });
  });
  return [...uses.values()];
}

/**
 * @param {import("./picture.js").Scene} scene
 * @param {Use} use
 * @param {import("./view.js").Actions} actions
 * @returns {HTMLElement}
 */
function useRow({ colors }, use, actions) {
  const { offset, width, data, member, writes, chips, threads, samples } = use;
  const [percent, [chip]] = [(/** @type {number} */ bytes) => `${(100 * bytes) / LINE_BYTES}%`, chips];
  const color = (chips.size === 1 && colors.get(chip)) || "var(--faint)";
  const who = threads.size > 1 ? `${threads.size} threads` : `thread ${[...threads]}`;
  return make("li", {},
    make("code", { title: `${data}${member ?? ""}` }, `+${offset} ${data}${member ?? ""}`),
    make("div", { class: "bytes", role: "img", "aria-label": width ? `${width} bytes from byte ${offset}` : `from byte ${offset}` },
      make("span", { class: writes ? "writes" : "", style: `left: ${percent(offset)}; width: ${percent(Math.min(width || 1, LINE_BYTES - offset))}; color: ${color}` })),
    make("span", {}, `${writes ? "written" : "read"} by ${who} on `,
      make("button", { class: "plain", title: "Select it", onclick: () => actions.change({ chips: [...chips] }) }, swatch(color), chipsText([...chips])),
      make("span", { class: "faint" }, ` in ${use.function ?? "[unknown]"} ${whereText(use)}, ${samplesText(samples)}`)));
}

/**
 * @param {Element} body
 * @param {import("./picture.js").Scene} scene
 * @param {number} run
 * @param {import("./weights.js").Details} details
 * @param {import("./view.js").Actions} actions
 */
export function showCacheLine(body, scene, run, details, actions) {
  const uses = usesOf(scene, run, details).sort((a, b) => b.samples - a.samples);
  const shown = uses.slice(0, MAX_USES).sort((a, b) => a.offset - b.offset || Math.min(...a.chips) - Math.min(...b.chips));
  const ruler = make("li", { "aria-hidden": "true" }, make("span"),
    make("div", { class: "ruler faint" }, ...Array.from({ length: LINE_BYTES / 8 }, (_, i) => make("span", {}, String(8 * i)))));
  patch(body, [
    make("ul", {}, ruler, ...shown.map((use) => useRow(scene, use, actions))),
    make("p", { class: "legend" }, !uses.length ? NOTHING_SELECTED :
      `Filled bytes are written, and hollow ones only read.${uses.length > shown.length ? ` These are the busiest ${shown.length} of ${uses.length}.` : ""}`),
  ]);
}

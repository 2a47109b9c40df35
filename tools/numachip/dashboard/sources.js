// SPDX-License-Identifier: GPL-2.0
// Finding out what the page's server has: a daemon's counts, or a file.

import { Daemon } from "./daemon.js";
import { Unreadable } from "./files.js";
import { Held } from "./held.js";
import { Replay, Unreachable, ask } from "./remote.js";
import { isLive } from "./steps.js";

/** @typedef {import("./steps.js").Catalog} Catalog */
/** @typedef {import("./steps.js").Outline} Outline */
/** @typedef {Held | Replay | Daemon} Source */

const STATE_PATIENCE_MS = 10000;

/**
 * numachip reads no UTF-16, and the browser does.
 * @param {Outline} state
 * @param {Catalog} catalog
 * @returns {Promise<Source>}
 */
async function openReplay(state, catalog) {
  if (!state.intervals && state.problem?.includes("UTF-16")) {
    try {
      const held = await Held.open(await (await fetch("stream")).blob(), state.file, catalog, () => {});
      Object.assign(held.outline, { started: state.started, whyUnjudged: `numachip cannot read the file, as ${state.problem}.` });
      return held;
    } catch (error) {
      if (!(error instanceof Unreadable)) throw new Unreachable("stream", { cause: error });
    }
  }
  return new Replay(state, catalog);
}

/**
 * @param {Source | null} source what has been served so far
 * @returns {Promise<Source>} the same, brought up to date, unless something else is served now
 */
export async function connect(source) {
  const [state] = await ask("state", undefined, STATE_PATIENCE_MS);
  const known = source?.outline.started === state.started ? source : null;
  const catalog = known?.catalog ?? (await ask("catalog", undefined, STATE_PATIENCE_MS))[0];
  if (!isLive(state)) return known ?? openReplay(state, catalog);

  const daemon = source instanceof Daemon ? source : new Daemon(catalog);
  daemon.catalog = catalog;
  daemon.follow(state);
  return daemon;
}

// SPDX-License-Identifier: GPL-2.0
// Finding out what the page's server has: a daemon's counts, or a file.

import { Daemon } from "./daemon.js";
import { isLive } from "./intervals.js";
import { Replay, ask } from "./remote.js";

/** @typedef {import("./embedded.js").Embedded | Replay | Daemon} Source */

const STATE_TIMEOUT_MS = 10000;

/**
 * @param {Source | null} source what has been served so far
 * @returns {Promise<Source>} the same, brought up to date, unless something else is served now
 */
export async function connect(source) {
  const [state] = await ask("state", undefined, STATE_TIMEOUT_MS);
  const known = source?.outline.started === state.started ? source : null;
  const catalog = known?.catalog ?? (await ask("catalog", undefined, STATE_TIMEOUT_MS))[0];
  if (!isLive(state)) return known ?? new Replay(state, catalog);

  const daemon = source instanceof Daemon ? source : new Daemon(catalog);
  daemon.catalog = catalog;
  daemon.follow(state);
  return daemon;
}

// SPDX-License-Identifier: GPL-2.0
// Light or dark: as the system has it, unless the user has switched since the system last did.

import { element } from "./dom.js";

/** @param {() => void} redraw */
export function followTheme(redraw) {
  const [system, { classList }] = [matchMedia("(prefers-color-scheme: dark)"), document.documentElement];
  /** @param {string | undefined} choice "dark", "light", "" for the system's, or else what was chosen before */
  const apply = (choice) => {
    try {
      if (choice !== undefined) localStorage.theme = choice;
      choice = localStorage.theme;
    } catch {
      // A page in a mail's preview has no storage.
    }
    classList.toggle("dark", choice ? choice === "dark" : system.matches);
    redraw();
  };
  element("theme").onclick = () => apply(classList.contains("dark") ? "light" : "dark");
  system.onchange = () => apply("");
  apply(undefined);
}

// SPDX-License-Identifier: GPL-2.0
// dygraph.js defines this, and Debian ships no types for it.
declare const Dygraph: any;

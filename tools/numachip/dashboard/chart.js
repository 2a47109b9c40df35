// SPDX-License-Identifier: GPL-2.0
// What all charts share: a plot of dygraphs', and one way to work it by pointer, finger or key.

import { element, make, patch, setAbsent, swatch } from "./dom.js";

/** @typedef {import("./picture.js").Scene} Scene */
/** @typedef {import("./view.js").Actions} Actions */
/** @typedef {{x: number, row: number}} Cursor a place on the x axis, and one of the things drawn there */

const MIN_SWEEP_PIXELS = 12;
const AXIS_PIXELS = 64;
const PAGE_STOPS = 20;

/**
 * Ticks for an axis of chips, whose positions are 0, 1, 2...
 * @param {number[]} chips
 * @param {number} spacing the least pixels between ticks
 * @returns {(a: number, b: number, pixels: number) => {v: number, label: string}[]}
 */
export function chipTicker(chips, spacing) {
  return (a, b, pixels) => {
    const step = Math.ceil((Math.abs(b - a) * spacing) / pixels);
    return chips.flatMap((chip, v) => (v % step ? [] : [{ v, label: String(chip) }]));
  };
}

/**
 * @param {string} text
 * @returns {string} for dygraphs, whose labels are HTML
 */
export function escaped(text) {
  return make("span", {}, text).innerHTML;
}

/**
 * @param {string} label
 * @param {string} color
 * @param {boolean} isOn
 * @param {() => void} onclick
 * @returns {HTMLElement}
 */
export function legendButton(label, color, isOn, onclick) {
  return make("button", { class: "plain", "aria-pressed": isOn, onclick }, swatch(color), label);
}

export class Chart {
  /** @type {Cursor | null} */
  #cursor = null;
  /** @type {[number, number] | null} where a mouse is resting, while the chart moves under it */
  #pointer = null;
  /** @type {number | null} */
  #sweepStart = null;

  /**
   * @param {string} id its section
   * @param {Actions} actions
   * @param {object} options for dygraphs
   */
  constructor(id, actions, options) {
    /** @type {HTMLElement} */
    this.section = element(id);
    this.actions = actions;
    /** @type {Scene} */
    this.scene;
    this.plot = make("div", { class: "plot", style: "width: 100%; height: 210px" });
    this.dot = make("div", { class: "cursor", hidden: "" });
    this.sweep = make("div", { class: "sweep", hidden: "" });
    this.surface = make("div", { class: "surface", tabindex: 0, role: "application", "aria-describedby": "keys" }, this.sweep, this.dot);
    this.readout = make("div", { class: "readout" });
    this.legend = make("div", { class: "legend" });
    this.body = make("div", { class: "body" }, make("div", { class: "frame" }, this.plot, this.surface), this.readout, this.legend);
    this.section.append(make("p", { class: "absent" }), this.body);

    this.graph = new Dygraph(this.plot, [[0, null]], {
      labels: ["x", "y"],
      legend: "never",
      includeZero: true,
      interactionModel: {},
      axes: { y: { axisLabelWidth: AXIS_PIXELS } },
      ...options,
    });
    Object.assign(this.section, { graph: this.graph });
    this.#listen();
  }

  /** @returns {number[]} the places on the x axis that have values, in order */
  get stops() {
    return [];
  }

  /** @returns {number} how many things are drawn at each */
  get rows() {
    return 1;
  }

  /**
   * @param {number} x
   * @param {number} y
   * @returns {number} the row that is nearest
   */
  rowAt(x, y) {
    return Math.min(Math.max(Math.round(y), 0), this.rows - 1);
  }

  /** @type {(cursor: Cursor) => {text: string, x: number, y: number, chip: number} | null} */
  describe() {
    return null;
  }

  /** @param {number} chip as describe() gave it */
  pick(chip) {
    this.actions.toggleChip(chip);
  }

  /** @type {(from: number, to: number) => void} narrow the view to this part of the x axis */
  narrow() {}

  /** @type {(x: number, factor: number) => void} */
  zoomAbout() {}

  /**
   * @param {string} reason why there is nothing to show, or ""
   * @returns {boolean} whether there is something
   */
  setAbsent(reason) {
    return setAbsent(this.section, reason);
  }

  /**
   * @param {string} label
   * @returns {boolean} whether that series of this chart is switched on
   */
  shows(label) {
    return !this.scene.view.hide.includes(`${this.section.id}.${label}`);
  }

  /** @param {string} label */
  toggle(label) {
    this.actions.toggleSeries(`${this.section.id}.${label}`);
  }

  /** @param {object} options */
  draw(options) {
    const rule = getComputedStyle(this.plot).getPropertyValue("--rule");
    this.surface.setAttribute("aria-label", `Chart: ${this.section.querySelector("h2")?.textContent}`);
    this.graph.resize();
    this.graph.updateOptions({ gridLineColor: rule, axisLineColor: rule, ...options });
    // A screen reader is to say what a key has brought up, and not each new interval.
    this.readout.removeAttribute("aria-live");
    this.#showCursor();
  }

  /**
   * @param {[number, number]} pixel
   * @returns {Cursor}
   */
  #cursorAt(pixel) {
    const [x, y] = this.graph.toDataCoords(...pixel);
    return { x, row: this.rowAt(x, y) };
  }

  /** @returns {ReturnType<Chart["describe"]>} */
  #describeCursor() {
    if (!this.#cursor || !this.rows) return null;
    // Fewer things may be drawn now than when the cursor was put there.
    this.#cursor.row = Math.min(this.#cursor.row || 0, this.rows - 1);
    return this.describe(this.#cursor);
  }

  #showCursor() {
    if (this.#pointer) this.#cursor = this.#cursorAt(this.#pointer);
    const found = this.#describeCursor();
    patch(this.readout, [found?.text]);
    this.dot.hidden = !Number.isFinite(found?.y);
    if (!found) return;
    const [left, top] = this.graph.toDomCoords(found.x, found.y);
    Object.assign(this.dot.style, { left: `${left}px`, top: `${top}px` });
  }

  /**
   * @param {PointerEvent} event
   * @returns {[number, number]}
   */
  #pixelOf({ clientX, clientY }) {
    const { left, top } = this.surface.getBoundingClientRect();
    const { x, w } = this.graph.getArea();
    return [Math.min(Math.max(clientX - left, x + 0.5), x + w - 0.5), clientY - top];
  }

  /** @param {PointerEvent} event */
  #point(event) {
    const pixel = this.#pixelOf(event);
    const [start, isMouse] = [this.#sweepStart ?? pixel[0], event.pointerType === "mouse"];
    this.readout.removeAttribute("aria-live");
    this.#pointer = isMouse ? pixel : null;
    this.#cursor = this.#cursorAt(pixel);
    this.#showCursor();
    this.sweep.hidden = Math.abs(pixel[0] - start) < MIN_SWEEP_PIXELS;
    Object.assign(this.sweep.style, { left: `${Math.min(pixel[0], start)}px`, width: `${Math.abs(pixel[0] - start)}px` });
  }

  /** @param {PointerEvent} event */
  #release(event) {
    const ends = [Number(this.#sweepStart), this.#pixelOf(event)[0]].map((pixel) => this.graph.toDataXCoord(pixel));
    if (event.type === "pointerup" && !this.sweep.hidden) this.narrow(Math.min(...ends), Math.max(...ends));
    this.#sweepStart = null;
    this.sweep.hidden = true;
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const { stops } = this;
    if (!stops.length || event.ctrlKey || event.altKey || event.metaKey) return;
    const here = this.#describeCursor();
    const { x, row } = this.#cursor ?? { x: Infinity, row: 0 };
    const found = stops.findIndex((stop) => stop >= (here?.x ?? x));
    const stop = found < 0 ? stops.length - 1 : found;
    const move = (/** @type {number} */ along, /** @type {number} */ down = 0) => {
      const next = Math.min(Math.max(stop + (here ? along : 0), 0), stops.length - 1);
      this.#cursor = { x: stops[next], row: (row + down + this.rows) % this.rows };
    };
    /** @type {Record<string, () => void>} */
    const keys = {
      ArrowLeft: () => move(event.shiftKey ? -PAGE_STOPS : -1),
      ArrowRight: () => move(event.shiftKey ? PAGE_STOPS : 1),
      ArrowUp: () => move(0, -1),
      ArrowDown: () => move(0, 1),
      Home: () => (this.#cursor = { x: stops[0], row }),
      End: () => (this.#cursor = { x: stops[stops.length - 1], row }),
      "+": () => this.zoomAbout(stops[stop], 0.5),
      "=": () => this.zoomAbout(stops[stop], 0.5),
      "-": () => this.zoomAbout(stops[stop], 2),
      Enter: () => here && this.pick(here.chip),
    };
    if (!Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    this.#pointer = null;
    keys[event.key]();
    this.readout.setAttribute("aria-live", "polite");
    this.#showCursor();
  }

  #listen() {
    const { surface } = this;
    surface.onpointerdown = (event) => {
      if (event.button) return;
      this.#sweepStart = this.#pixelOf(event)[0];
      surface.setPointerCapture(event.pointerId);
      this.#point(event);
    };
    surface.onpointermove = (event) => this.#point(event);
    surface.onpointerup = surface.onpointercancel = (event) => this.#release(event);
    // A finger leaves as soon as it has tapped, and its value has to stay.
    surface.onpointerleave = () => {
      if (this.#pointer) this.#cursor = this.#pointer = null;
      this.#showCursor();
    };
    surface.ondblclick = () => this.actions.zoom(null);
    surface.onkeydown = (event) => this.#press(event);
  }
}

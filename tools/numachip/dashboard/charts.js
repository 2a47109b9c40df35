// SPDX-License-Identifier: GPL-2.0
// Lines, bars and a heat map, on dygraphs. Text reaches the page only through textContent.

/** @typedef {(number | null)[][]} Rows each an x, and then a value for each series */
/** @typedef {{key: string, label: string, color: string}} Entry an entry of a legend */
/** @typedef {{keys: string[], label: string, color: string, dashed?: boolean}} Series */

// Okabe and Ito's colours, with grey for their black, and the viridis ramp.
export const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8ae1c", "#8a8a8a"];
const VIRIDIS = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];

/**
 * @param {number} share from 0 to 1
 * @returns {string}
 */
export function ramp(share) {
  const place = Math.min(Math.max(share, 0), 1) * (VIRIDIS.length - 1);
  const low = Math.min(Math.floor(place), VIRIDIS.length - 2);
  return `rgb(${VIRIDIS[low].map((c, i) => Math.round(c + (VIRIDIS[low + 1][i] - c) * (place - low)))})`;
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/**
 * @param {number | null | undefined} value
 * @returns {string}
 */
export function format(value) {
  return typeof value === "number" ? compact.format(value).replace("B", "G").replace("K", "k") : "n/a";
}

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {string} className
 * @param {string} text
 * @returns {HTMLElement}
 */
function add(parent, tag, className = "", text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

/**
 * Ticks at whole numbers, for axes of chips, whose positions are 0, 1, 2...
 * @param {number[]} chips
 * @param {number} spacing the least pixels between ticks
 */
function chipTicker(chips, spacing) {
  return (/** @type {number} */ a, /** @type {number} */ b, /** @type {number} */ pixels) => {
    const step = Math.ceil((Math.abs(b - a) * spacing) / pixels);
    return chips.flatMap((chip, v) => (v % step ? [] : [{ v, label: String(chip) }]));
  };
}

class Chart {
  /**
   * @param {string} id its section
   * @param {object} options for dygraphs, whose labels are HTML: no text from outside goes here
   */
  constructor(id, options) {
    const section = /** @type {HTMLElement} */ (document.getElementById(id));
    this.absent = add(section, "p", "absent");
    this.plot = add(section, "div", "plot");
    this.readout = add(section, "div", "readout");
    this.legend = add(section, "div", "legend");
    /** @type {Set<string>} the entries that are switched off */
    this.off = new Set();
    /** @type {Series[]} */
    this.series = [];
    this.plot.style.width = "100%";
    this.graph = new Dygraph(this.plot, [[0, null]], {
      labels: ["x", "y"],
      legend: "never",
      includeZero: true,
      xLabelHeight: 16,
      yLabelWidth: 16,
      unhighlightCallback: () => (this.readout.textContent = ""),
      ...options,
    });
    Object.assign(section, { graph: this.graph });
  }

  /** @param {string} reason why there is nothing to show, or "" */
  setAbsent(reason) {
    this.absent.textContent = reason;
    this.absent.hidden = !reason;
    if (this.plot.hidden === Boolean(reason)) return;
    this.plot.hidden = this.readout.hidden = Boolean(reason);
    if (reason) this.legend.replaceChildren();
    else this.graph.resize();
  }

  /** @param {object} options */
  draw(options) {
    const rule = getComputedStyle(this.plot).getPropertyValue("--rule");
    this.graph.updateOptions({ gridLineColor: rule, axisLineColor: rule, ...options });
  }

  /** @returns {boolean[]} */
  get visibility() {
    return this.series.map(({ keys }) => !keys.some((key) => this.off.has(key)));
  }

  /**
   * Buttons are kept from one update to the next, so that focus and clicks survive.
   * @param {Entry[]} entries
   */
  setLegend(entries) {
    while (this.legend.children.length > entries.length) this.legend.lastChild?.remove();
    entries.forEach(({ key, label, color }, i) => {
      let button = /** @type {HTMLElement} */ (this.legend.children[i]);
      if (!button) {
        button = add(this.legend, "button");
        button.title = "Click to switch off or on; Shift-click for this chip alone";
        add(button, "span", "swatch");
        add(button, "span");
      }
      const [swatch, text] = /** @type {HTMLElement[]} */ ([...button.children]);
      swatch.style.background = color;
      text.textContent = label;
      button.setAttribute("aria-pressed", String(!this.off.has(key)));
      button.onclick = (event) => {
        if (event.shiftKey && key.startsWith("chip")) {
          entries.forEach((entry) => entry.key.startsWith("chip") && this.off.add(entry.key));
        }
        if (!this.off.delete(key)) this.off.add(key);
        this.setLegend(entries);
        this.draw({ visibility: this.visibility });
      };
    });
  }

  /**
   * @param {Rows} rows
   * @param {Series[]} series
   * @param {Entry[]} entries
   * @param {object} options
   */
  update(rows, series, entries, options = {}) {
    this.series = series;
    this.setLegend(entries);
    this.draw({
      file: rows,
      labels: ["x", ...series.map((_, i) => String(i))],
      series: Object.fromEntries(series.map(({ color, dashed }, i) => [i, { color, strokePattern: dashed ? [4, 3] : null }])),
      visibility: this.visibility,
      drawPoints: rows.length === 1,
      ...options,
    });
  }
}

export class Lines extends Chart {
  /**
   * @param {string} id
   * @param {string} unit
   * @param {(window: number[] | null) => void} onZoom
   */
  constructor(id, unit, onZoom) {
    super(id, {
      xlabel: "time (s)",
      ylabel: unit,
      strokeWidth: 1.5,
      axes: { y: { axisLabelFormatter: format } },
      highlightSeriesOpts: { strokeWidth: 3 },
      highlightSeriesBackgroundAlpha: 1,
      zoomCallback: () => onZoom(this.graph.isZoomed("x") ? this.graph.xAxisRange() : null),
      highlightCallback: (/** @type {any} */ _, /** @type {number} */ x, /** @type {any[]} */ points, /** @type {number} */ _row, /** @type {string} */ name) => {
        const value = points.find((point) => point.name === name)?.yval;
        this.readout.textContent = `${this.series[Number(name)]?.label} at ${x.toFixed(1)} s: ${format(value)} ${unit}`;
      },
    });
  }
}

/** @param {any} event what dygraphs gives a plotter */
function plotBars(event) {
  if (event.seriesIndex !== 0) return;
  const { dygraph: graph, drawingContext: canvas, allSeriesPoints: sets } = event;
  const width = (0.8 * (graph.toDomXCoord(1) - graph.toDomXCoord(0))) / sets.length;

  sets.forEach((/** @type {any[]} */ points, /** @type {number} */ i) => {
    for (const point of points.filter(({ yval }) => typeof yval === "number")) {
      const x = graph.toDomXCoord(point.xval) + (i - sets.length / 2) * width;
      const y = graph.toDomYCoord(point.yval);
      canvas.fillStyle = graph.getPropertiesForSeries(point.name).color;
      canvas.fillRect(x, y, width, graph.toDomYCoord(0) - y);
    }
  });
}

export class Bars extends Chart {
  /**
   * @param {string} id
   * @param {string} unit
   * @param {string[]} names
   */
  constructor(id, unit, names) {
    super(id, {
      xlabel: "chip",
      ylabel: unit,
      plotter: plotBars,
      highlightCircleSize: 0,
      highlightCallback: (/** @type {any} */ _, /** @type {number} */ x, /** @type {any[]} */ points) => {
        const values = points.map(({ name, yval }) => `${names[name]} ${format(yval)}`);
        this.readout.textContent = x in this.chips ? `chip ${this.chips[x]}: ${values.join(", ")} ${unit}` : "";
      },
    });
    this.names = names;
    /** @type {number[]} */
    this.chips = [];
  }

  /**
   * @param {number[]} chips
   * @param {(chip: number) => (number | null)[]} valuesOf
   */
  show(chips, valuesOf) {
    const series = this.names.map((label, i) => ({ key: label, keys: [label], label, color: PALETTE[i] }));
    const edge = this.names.map(() => null);
    this.chips = chips;
    this.update([[-0.5, ...edge], ...chips.map((chip, x) => [x, ...valuesOf(chip)]), [chips.length - 0.5, ...edge]], series, series, {
      axes: { x: { ticker: chipTicker(chips, 36), drawGrid: false }, y: { axisLabelFormatter: format } },
    });
  }
}

export class HeatMap extends Chart {
  /**
   * @param {string} id
   * @param {(window: number[] | null) => void} onZoom
   */
  constructor(id, onZoom) {
    super(id, {
      xlabel: "time (s)",
      ylabel: "chip",
      drawGrid: false,
      plotter: () => {},
      zoomCallback: () => onZoom(this.graph.isZoomed("x") ? this.graph.xAxisRange() : null),
    });
    /** @type {{start: number, end: number, values: (number | null)[]}[]} */
    this.columns = [];
    /** @type {number[]} */
    this.chips = [];
    this.unit = "";
    this.plot.addEventListener("mousemove", (event) => this.#describe(event));
  }

  /** @param {MouseEvent} event */
  #describe(event) {
    const [time, y] = this.graph.toDataCoords(...this.graph.eventToDomCoords(event));
    const column = this.columns.find(({ start, end }) => start <= time && time <= end);
    const row = Math.round(y);
    this.readout.textContent =
      column && row in this.chips ? `chip ${this.chips[row]} at ${column.end.toFixed(1)} s: ${format(column.values[row])} ${this.unit}` : "";
  }

  /** @param {CanvasRenderingContext2D} canvas */
  #paint(canvas) {
    const [from, to] = this.graph.xAxisRange();
    const shown = this.columns.filter(({ start, end }) => end > from && start < to);
    let [lowest, highest] = [0, 0];
    for (const { values } of shown) {
      [lowest, highest] = [Math.min(lowest, ...values.map(Number)), Math.max(highest, ...values.map(Number))];
    }

    const tops = [...this.chips, 0].map((_, row) => Math.round(this.graph.toDomYCoord(row - 0.5)));
    // Intervals that share a pixel show their highest value, so that no spike is lost.
    /** @type {(number | null)[]} */
    let peaks = [];
    for (const { start, end, values } of shown) {
      const [left, right] = [start, end].map((time) => Math.round(this.graph.toDomXCoord(time)));
      peaks = values.map((value, row) => (value === null ? peaks[row] ?? null : Math.max(value, peaks[row] ?? value)));
      if (left === right) continue;
      peaks.forEach((value, row) => {
        if (value === null) return;
        canvas.fillStyle = ramp((value - lowest) / (highest - lowest || 1));
        canvas.fillRect(left, tops[row], right - left, tops[row + 1] - tops[row]);
      });
      peaks = [];
    }

    this.legend.replaceChildren();
    add(this.legend, "span", "", format(lowest));
    add(this.legend, "span", "ramp").style.background = `linear-gradient(to right, ${[0, 0.25, 0.5, 0.75, 1].map(ramp)})`;
    add(this.legend, "span", "", `${format(highest)} ${this.unit}; blank is n/a or not counted`);
  }

  /**
   * @param {number[]} chips
   * @param {HeatMap["columns"]} columns
   * @param {string} unit
   */
  show(chips, columns, unit) {
    const height = `${Math.min(Math.max(4 * chips.length + 40, 180), 640)}px`;
    if (this.plot.style.height !== height) {
      this.plot.style.height = height;
      this.graph.resize();
    }
    Object.assign(this, { chips, columns, unit });
    this.draw({
      file: [[columns[0].start, null], [columns[columns.length - 1].end, null]],
      underlayCallback: (/** @type {CanvasRenderingContext2D} */ canvas) => this.#paint(canvas),
      axes: { y: { valueRange: [chips.length - 0.5, -0.5], ticker: chipTicker(chips, 22) } },
    });
  }
}

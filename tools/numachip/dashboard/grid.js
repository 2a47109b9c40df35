// SPDX-License-Identifier: GPL-2.0
// A picture of coloured cells, in named rows and columns.

import { Chart, escaped } from "./chart.js";

/**
 * @typedef {object} Cells
 * @property {{label: string, chip: number}[]} rows with the chip, or the like, that Enter picks
 * @property {string[]} columns
 * @property {(row: number, column: number) => string | undefined} colorOf
 * @property {(row: number, column: number) => string} textOf
 * @property {boolean} [labelsAreEdges] whether a column's label is that of its left edge
 */

const [TALLEST_ROW, TALLEST_GRID, THINNEST_ROW, AXIS_HEIGHT] = [28, 196, 3, 24];

/**
 * @param {string[]} labels
 * @param {number} spacing the least pixels between ticks
 * @param {number} shift
 * @returns {(a: number, b: number, pixels: number) => {v: number, label: string}[]}
 */
function labelTicker(labels, spacing, shift) {
  return (a, b, pixels) => {
    const least = Math.ceil((Math.abs(b - a) * spacing) / pixels);
    const step = shift ? 2 ** Math.ceil(Math.log2(least)) : least;
    return labels.flatMap((label, v) => (v % step ? [] : [{ v: v + shift, label: escaped(label) }]));
  };
}

export class Grid extends Chart {
  /** @type {Cells} */
  #cells = { rows: [], columns: [], colorOf: () => undefined, textOf: () => "" };

  /**
   * @param {string} id
   * @param {import("./view.js").Actions} actions
   */
  constructor(id, actions) {
    super(id, actions, { drawGrid: false, plotter: () => {} });
  }

  get stops() {
    return this.#cells.columns.map((_, column) => column);
  }

  get rows() {
    return this.#cells.rows.length;
  }

  /** @type {Chart["describe"]} */
  describe({ x, row }) {
    const column = Math.min(Math.max(Math.round(x), 0), this.#cells.columns.length - 1);
    return { text: this.#cells.textOf(row, column), chip: this.#cells.rows[row].chip, x: column, y: row };
  }

  /** @param {CanvasRenderingContext2D} canvas */
  #paint(canvas) {
    const { rows, columns, colorOf } = this.#cells;
    const lefts = [...columns, ""].map((_, column) => Math.round(this.graph.toDomXCoord(column - 0.5)));
    const tops = [...rows, ""].map((_, row) => Math.round(this.graph.toDomYCoord(row - 0.5)));
    const [across, down] = [lefts, tops].map((edges) => Number(edges[1] - edges[0] > 8));
    const blank = getComputedStyle(this.plot).getPropertyValue("--page");
    rows.forEach((_, row) => columns.forEach((_, column) => {
      canvas.fillStyle = colorOf(row, column) ?? blank;
      canvas.fillRect(lefts[column], tops[row], Math.max(lefts[column + 1] - lefts[column] - across, 1), Math.max(tops[row + 1] - tops[row] - down, 1));
    }));
  }

  /**
   * @param {import("./picture.js").Scene} scene
   * @param {Cells} cells
   */
  showCells(scene, cells) {
    const { rows, columns, labelsAreEdges } = cells;
    const widthOf = (/** @type {string[]} */ labels) => 8 + 7 * labels.reduce((most, label) => Math.max(most, label.length), 0);
    const labels = rows.map(({ label }) => label);
    this.scene = scene;
    this.#cells = cells;
    this.plot.style.height = `${Math.min(Math.max(THINNEST_ROW * rows.length, Math.min(TALLEST_ROW * rows.length, TALLEST_GRID)), 640) + AXIS_HEIGHT}px`;
    this.draw({
      file: [[-0.5, null], [columns.length - 0.5, null]],
      dateWindow: [-0.5, columns.length - 0.5],
      underlayCallback: (/** @type {CanvasRenderingContext2D} */ canvas) => this.#paint(canvas),
      axes: {
        x: { ticker: labelTicker(columns, widthOf(columns) + 12, labelsAreEdges ? -0.5 : 0), axisLabelWidth: widthOf(columns) },
        y: { valueRange: [rows.length - 0.5, -0.5], ticker: labelTicker(labels, 18, 0), axisLabelWidth: Math.min(widthOf(labels), 160) },
      },
    });
  }
}

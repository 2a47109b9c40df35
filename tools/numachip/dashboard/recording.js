// SPDX-License-Identifier: GPL-2.0
// The lines of "numachip stat --json" or of the daemon's /stream, as intervals over time.

const VERSION = 1;

/** @typedef {Record<string, number | null>} Values */
/** @typedef {{counts: Values, metrics: Values, coverage: Values, seconds: number}} Reading */
/** @typedef {{time: number, seconds: number, chips: Map<number, Reading>}} Interval */

/**
 * Only numbers are kept, under names that cannot reach an object's prototype.
 * @param {unknown} object
 * @returns {Values}
 */
function numbers(object) {
  const values = Object.create(null);
  for (const [name, value] of Object.entries(object ?? {})) {
    values[name] = Number.isFinite(value) ? value : null;
  }
  return values;
}

export class Recording {
  /** @param {number} limit how many intervals to keep; totals cover the dropped ones too */
  constructor(limit = Infinity) {
    this.limit = limit;
    /** @type {Interval[]} */
    this.intervals = [];
    /** @type {Map<number, Values>} */
    this.totals = new Map();
    /** @type {Map<string, {scale: number, unit: string}>} */
    this.units = new Map();
    /** @type {number[]} */
    this.badLines = [];
    this.cutOff = false;
    this.lineNumber = 0;
    /** @type {unknown} */
    this.foreignVersion = null;
  }

  /** @returns {number[]} */
  get chips() {
    return [...this.totals.keys()].sort((a, b) => a - b);
  }

  /** @returns {Interval | undefined} */
  get latest() {
    return this.intervals.at(-1);
  }

  /**
   * @param {string} text one line
   * @returns {boolean} whether it could be read
   */
  #parse(text) {
    let line;
    try {
      line = JSON.parse(text);
    } catch {
      return false;
    }
    if (line?.version !== VERSION) {
      this.foreignVersion = line?.version ?? this.foreignVersion;
      return false;
    }
    if (line.chip === "total") {
      for (const [name, display] of Object.entries(line.units ?? {})) {
        this.units.set(name, { scale: Number(display?.scale) || 1, unit: String(display?.unit ?? "") });
      }
      return true;
    }
    if (!Number.isInteger(line.chip) || !Number.isFinite(line.time) || !(line.seconds >= 0)) {
      return false;
    }
    return this.#add(line);
  }

  /**
   * @param {any} line
   * @returns {boolean}
   */
  #add(line) {
    const counts = numbers(line.counts);

    // Run 0 is what the daemon counted before we connected.
    if (line.run === 0) {
      if (line.time < (this.latest?.time ?? 0)) {
        this.intervals = [];
        this.totals.clear();
      }
      this.totals.set(line.chip, counts);
      return true;
    }

    let interval = this.latest;
    if (interval && (line.time < interval.time || (line.time === interval.time && interval.chips.has(line.chip)))) {
      return false;
    }
    if (!interval || interval.time !== line.time) {
      interval = { time: line.time, seconds: Number(line.seconds), chips: new Map() };
      if (this.intervals.push(interval) > this.limit) this.intervals.shift();
    }
    const coverage = numbers(line.coverage);
    interval.chips.set(line.chip, { counts, coverage, metrics: numbers(line.metrics), seconds: interval.seconds });

    const totals = this.totals.get(line.chip) ?? numbers({});
    for (const [name, count] of Object.entries(counts)) {
      totals[name] = count === null ? totals[name] ?? null : (totals[name] ?? 0) + count;
    }
    this.totals.set(line.chip, totals);
    return true;
  }

  /**
   * Take in a stream until it ends.
   * @param {ReadableStream<Uint8Array>} stream
   * @param {(whole: boolean) => void} onProgress told whether the latest interval is complete
   */
  async read(stream, onProgress = () => {}) {
    const reader = stream.getReader();
    /** @type {TextDecoder | undefined} */
    let decoder;
    let rest = "";

    for (let chunk; !(chunk = await reader.read()).done; ) {
      // PowerShell's ">" writes UTF-16.
      decoder ??= new TextDecoder({ 0xff: "utf-16le", 0xfe: "utf-16be" }[chunk.value[0]] ?? "utf-8");
      const lines = (rest + decoder.decode(chunk.value, { stream: true })).split(/\r\n?|\n/);
      rest = lines.pop() ?? "";
      for (const line of lines) {
        this.lineNumber++;
        if (line.trim() && !this.#parse(line)) this.badLines.push(this.lineNumber);
      }
      onProgress(!this.latest || this.latest.chips.size >= this.totals.size);
    }
    this.cutOff = rest.trim() !== "" && !this.#parse(rest);
  }
}

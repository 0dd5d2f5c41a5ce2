// The fast look: many cases over one pool of values, with one letter of status for each.
const { writeSync } = require("node:fs");
const { Thrown, attempt, fold, isThrown } = require("./calls.cjs");
const { data, effects } = require("./guard.cjs");
const { decode, encode, fingerprint, fresh, same } = require("./values.cjs");

/**
 * @typedef {import("./session.cjs").Session} Session
 * @typedef {{sides: [number, number], watch: boolean, collect: number}} Comparison
 * @typedef {{code: string, inputs: number[], watch: boolean}} Formula
 * @typedef {[start: number, end: number, verifies: boolean]} Chunk
 * @typedef {{cases: number[][], chunks: Chunk[], formulas: Formula[], comparisons: Comparison[]}} Table
 * @typedef {{updates: unknown[], states: {start: unknown, history: number[]}[]}} Round
 */

const MS_PER_HEARTBEAT = 250;

/** One case: a cell for each column. */
class Row {
  /** @param {any[]} operands */
  constructor(operands) {
    this.cells = operands;
    /** The columns that ran a new line. @type {number[]} */
    this.novel = [];
    /** Those that had an effect or changed an operand. @type {number[]} */
    this.touched = [];
  }
}

class Reply {
  /** @param {Comparison} comparison */
  constructor(comparison) {
    this.comparison = comparison;
    this.statuses = "";
    /** @type {[number, string][]} */
    this.raised = [];
    /** @type {number[]} */
    this.novel = [];
    /** @type {[number, unknown][]} */
    this.collected = [];
  }

  /** @param {Row} row */
  add({ cells, novel, touched }) {
    const { sides, watch, collect } = this.comparison;
    const left = cells[sides[0]];
    const index = this.statuses.length;
    let letter = status(left, cells[sides[1]]);
    if (watch) {
      if (letter === "=" && same(left, cells[0])) letter = "i";
      if (touched.includes(sides[0])) letter = "!";
      if (novel.includes(sides[0])) this.novel.push(index);
      if (left instanceof Thrown) {
        if (this.raised.every(([, kind]) => kind !== left.kind())) this.raised.push([index, left.kind()]);
      } else if (index < collect) {
        this.collected.push([index, encode(left)]);
      }
    }
    this.statuses += letter;
  }
}

/** @param {unknown} left @param {unknown} right */
function status(left, right) {
  if (isThrown(left)) return isThrown(right) ? "b" : "l";
  if (isThrown(right)) return "r";
  return same(left, right) ? "=" : "d";
}

class Pool {
  /** @param {Session} session @param {Round} round @param {Function} step @param {boolean} onCopies */
  constructor(session, round, step, onCopies) {
    this.session = session;
    this.onCopies = onCopies;
    this.lastHeartbeat = performance.now();
    this.updates = round.updates.map(decode);
    this.updatesPrint = fingerprint(this.updates);
    this.states = round.states.map(({ start, history }) => {
      this.showLife(performance.now());
      const writes = history.map((index) => this.updates[index]);
      return fold(step, decode(start), writes);
    });
    this.statesPrint = fingerprint(this.states);
  }

  /** Silence is how Rust knows of a hang. @param {number} now */
  showLife(now) {
    if (now - this.lastHeartbeat < MS_PER_HEARTBEAT) return;
    this.lastHeartbeat = now;
    writeSync(0, "\n");
  }

  hasChanged() {
    if (this.onCopies) return false;
    return fingerprint(this.updates) !== this.updatesPrint || fingerprint(this.states) !== this.statesPrint;
  }

  /** Stops early if time is up or the pool has changed. @param {Table} table @param {number} deadline */
  async fill({ cases, chunks, formulas, comparisons }, deadline) {
    const functions = formulas.map(({ code }) => this.session.expression(code));
    const replies = comparisons.map((comparison) => new Reply(comparison));
    for (const [start, end, verifies] of chunks) {
      for (let index = start; index < end; index++) {
        const now = performance.now();
        if (now > deadline) return replies;
        this.showLife(now);
        const row = new Row(
          cases.map((column, operand) => (operand === 0 ? this.states : this.updates)[column[index]]),
        );
        for (let position = 0; position < formulas.length; position++) {
          const value = this.compute(row, formulas[position], functions[position]);
          // Waiting for every value would cost more than the calls do.
          row.cells.push(value instanceof Promise ? await value : value);
        }
        for (const reply of replies) reply.add(row);
      }
      if (verifies && this.hasChanged()) break;
    }
    return replies;
  }

  /** The row's next cell. @param {Row} row @param {Formula} formula @param {Function} expression */
  compute(row, { inputs, watch }, expression) {
    const operands = inputs.map((column) => row.cells[column]);
    const given = watch && this.onCopies ? fresh(operands) : operands;
    const linesBefore = this.session.hit.size;
    const value = operands.find(isThrown) ?? attempt(expression, given[0], given[1], given[2]);
    if (watch) {
      const hadEffect = effects.splice(0).length > 0;
      const hasChangedOperands = this.onCopies && fingerprint(given) !== fingerprint(operands);
      if (this.session.hit.size > linesBefore) row.novel.push(row.cells.length);
      if (hadEffect || hasChangedOperands) row.touched.push(row.cells.length);
    }
    return value;
  }
}

/** Gives null when the pool changed, which spoils the results. @param {Session} session @param {any} request */
async function screen(session, { round, tables, step, on_copies: onCopies, shows_states: showsStates, seconds }) {
  const deadline = performance.now() + seconds * 1000;
  const pool = new Pool(session, round, session.expression(step), onCopies);
  const compared = [];
  for (const table of tables) {
    compared.push(...(await pool.fill(table, deadline)));
    if (pool.hasChanged()) return null;
  }
  const states = showsStates ? pool.states.map(encode) : [];
  return { states, compared, unreached: session.unreached(), has_read_data: data.isRead };
}

module.exports = { screen };

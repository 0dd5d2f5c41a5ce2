// The fast look at many cases, and the close look at one. They only wait where a value is reloaded.
const { Stopped, effects } = require("./guard.cjs");
const { decode, encode, fingerprint, fresh, same } = require("./values.cjs");

/** @typedef {import("./session.cjs").Session} Session */
/** @typedef {{comparison: any, statuses: string, raised: [number, string][], novel: number[], collected: unknown[]}} Reply */

class Thrown {
  /** @param {any} error */
  constructor(error) {
    this.error = error;
  }

  /** The same for all that one place throws. */
  kind() {
    return this.error instanceof Stopped ? this.error.kind : String(String(this.error?.stack).split("\n")[1]);
  }
}

/** @param {Function} expression @param {unknown} s @param {unknown} [a] @param {unknown} [b] @param {unknown} [c] @returns {any} */
function attempt(expression, s, a, b, c) {
  try {
    const value = expression(s, a, b, c);
    return value instanceof Promise ? value.catch((error) => new Thrown(error)) : value;
  } catch (error) {
    return new Thrown(error);
  }
}

/** The state after `history`. A write that throws is passed over. @param {Function} step @param {unknown} start @param {unknown[]} history */
function fold(step, start, history) {
  return history.reduce((state, update) => {
    const next = attempt(step, state, update);
    return next instanceof Thrown ? state : next;
  }, start);
}

/** @param {unknown} it */
const isThrown = (it) => it instanceof Thrown;

/** Adds one case. The lists hold the columns that ran a new line, and those that had an effect or changed an operand.
 * @param {Reply} reply @param {any[]} row @param {number[]} novel @param {number[]} touched */
function note(reply, row, novel, touched) {
  const { sides, watch, collect } = reply.comparison;
  const x = row[sides[0]], y = row[sides[1]], index = reply.statuses.length;
  let status = isThrown(x) ? (isThrown(y) ? "b" : "l") : isThrown(y) ? "r" : same(x, y) ? "=" : "d";
  if (watch) {
    if (status === "=" && same(x, row[0])) status = "i";
    if (touched.includes(sides[0])) status = "!";
    if (novel.includes(sides[0])) reply.novel.push(index);
    if (x instanceof Thrown && reply.raised.every(([, kind]) => kind !== x.kind())) reply.raised.push([index, x.kind()]);
    if (index < collect && !isThrown(x)) reply.collected.push([index, encode(x)]);
  }
  reply.statuses += status;
}

/** Gives null when the pool changed, which spoils the results. @param {Session} session @param {any} request */
async function screen(session, { round, tables, step, on_copies: onCopies, shows_states: showsStates, seconds }) {
  const deadline = performance.now() + seconds * 1000;
  const updates = round.updates.map(decode);
  const untouched = fingerprint(updates);
  const reach = (/** @type {any} */ { start, history }) => fold(session.expression(step), decode(start), history.map((/** @type {number} */ it) => updates[it]));
  const states = round.states.map(reach);
  const reached = fingerprint(states);
  const hasChanged = () => !onCopies && (fingerprint(updates) !== untouched || fingerprint(states) !== reached);
  const replies = [];
  for (const { cases, chunks, formulas, comparisons } of tables) {
    const functions = formulas.map((/** @type {any} */ it) => session.expression(it.code));
    /** @type {Reply[]} */
    const own = comparisons.map((/** @type {any} */ comparison) => ({ comparison, statuses: "", raised: [], novel: [], collected: [] }));
    for (const [start, end, verifies] of chunks) {
      for (let index = start; index < end && (index < 4 || index % 4 > 0 || performance.now() < deadline); index++) {
        const row = cases.map((/** @type {number[]} */ it, /** @type {number} */ operand) => (operand === 0 ? states : updates)[it[index]]);
        const [novel, touched] = [/** @type {number[]} */ ([]), /** @type {number[]} */ ([])];
        for (let position = 0; position < formulas.length; position++) {
          const { inputs, watch } = formulas[position];
          const operands = inputs.map((/** @type {number} */ it) => row[it]);
          const [given, lines] = [watch && onCopies ? fresh(operands) : operands, session.hit.size];
          const value = operands.find(isThrown) ?? attempt(functions[position], given[0], given[1], given[2]);
          if (watch && session.hit.size > lines) novel.push(row.length);
          if (watch && (effects.splice(0).length > 0 || (onCopies && fingerprint(given) !== fingerprint(operands)))) touched.push(row.length);
          row.push(value instanceof Promise ? await value : value);
        }
        for (const reply of own) note(reply, row, novel, touched);
      }
      if (verifies && hasChanged()) return null;
      if (own[0].statuses.length < end) break;
    }
    replies.push(...own);
  }
  return hasChanged() ? null : { states: showsStates ? states.map(encode) : [], compared: replies, unreached: session.unreached() };
}

/** @param {Session} session @param {any} request */
async function probe(session, { scenario, expressions, mode, step }) {
  const state = fold(session.expression(step), decode(scenario.start), decode(scenario.history));
  const [a, b, c] = decode(scenario.updates);
  /** @type {Record<string, any>} */
  const reply = { state: encode(state), outcomes: [], operands: [], effects: [] };
  const results = [];
  const atStart = mode === "watched" ? session.snapshot() : [];
  let afterOne = atStart;
  for (const [position, text] of expressions.entries()) {
    const isWatched = mode === "watched" && position === 0;
    const operands = isWatched ? fresh([state, a, b, c]).slice(0, 1 + scenario.updates.length) : [state, a, b, c];
    const before = isWatched ? operands.map(encode) : [];
    effects.length = 0;
    let result = attempt(session.expression(text), operands[0], operands[1], operands[2], operands[3]);
    if (result instanceof Promise) result = await result;
    results.push(result);
    reply.outcomes.push(result instanceof Thrown ? { error: session.describeError(result.error) } : { ok: encode(result) });
    if (isWatched) {
      reply.operands = operands.map((/** @type {unknown} */ it, /** @type {number} */ index) => [before[index], encode(it)]);
      reply.effects = effects.slice(0, 4).map((it) => session.describeEffect(it));
      afterOne = session.snapshot();
    }
  }
  const afterTwo = afterOne === atStart ? atStart : session.snapshot();
  reply.variables = session.variables.flatMap(([name], it) => (afterOne[it] === atStart[it] ? [] : [{ name, settles: afterTwo[it] === afterOne[it] }]));
  reply.equal = results.length > 1 && !results.some((it) => it instanceof Thrown) && same(results[0], results[1]);
  return reply;
}

module.exports = { probe, screen };

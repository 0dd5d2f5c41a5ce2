// The fast look at many cases, and the close look at one. They only wait where a value is reloaded.
const { Stopped, effects } = require("./guard.cjs");
const { decode, encode, fingerprint, fresh, same } = require("./values.cjs");

/** @typedef {import("./session.cjs").Session} Session */

const MILLISECONDS_PER_ROUND = 1000;
// Only an input that was not guessed can show a crash, so one example is not enough.
const EXAMPLES_PER_EXCEPTION = 16;
const CHUNK = 64;

class Thrown {
  /** @param {any} error */
  constructor(error) {
    this.error = error;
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

/** @param {Session} session @param {any} request */
function screen(session, request) {
  // Copying costs more than most reducers do, so a round runs without and is redone if the pool changed.
  const deadline = performance.now() + MILLISECONDS_PER_ROUND;
  const finish = async (/** @type {Promise<any>} */ tasks) => ({ tasks: await tasks, unreached: session.unreached() });
  const changed = { early: false };
  const hopeful = runRound(session, request, false, deadline, changed);
  return finish(changed.early ? runRound(session, request, true, deadline, changed) : hopeful.then((it) => it ?? runRound(session, request, true, deadline, changed)));
}

/** @param {Session} session @param {any} request @param {boolean} onCopies @param {number} deadline @param {{early: boolean}} changed */
async function runRound(session, { round, tasks, step }, onCopies, deadline, changed) {
  const updates = round.updates.map(decode);
  const untouched = fingerprint(updates);
  const reach = (/** @type {any} */ { start, history }) => fold(session.expression(step, false), decode(start), history.map((/** @type {number} */ it) => (onCopies ? fresh(updates[it]) : updates[it])));
  const states = round.states.map(reach);
  const reached = fingerprint(states);
  const hasChanged = () => (changed.early = !onCopies && (fingerprint(updates) !== untouched || fingerprint(states) !== reached));

  const results = [];
  for (const task of tasks) {
    const [left, right] = task.sides.map((/** @type {string} */ side) => session.expression(side, onCopies));
    const result = { statuses: "", raised: /** @type {number[]} */ ([]), novel: /** @type {number[]} */ ([]), collected: /** @type {unknown[]} */ ([]) };
    for (let index = 0; index < task.cases.length && (index % CHUNK !== 4 || performance.now() < deadline); index++) {
      if (index === CHUNK && task.watch && hasChanged()) return undefined;
      const [state, first, second, third] = task.cases[index];
      const s = states[state], a = updates[first], b = updates[second], c = updates[third];
      const lines = session.hit.size;
      let x = attempt(left, s, a, b, c), y = attempt(right, s, a, b, c);
      if (x instanceof Promise) [x, y] = [await x, await y];
      let status = x instanceof Thrown ? (y instanceof Thrown ? "b" : "l") : y instanceof Thrown ? "r" : same(x, y) ? "=" : "d";
      if (task.watch) {
        if (status === "=" && same(x, s)) status = "i";
        if (effects.splice(0).length > 0 || (onCopies && mutates(session.expression(task.sides[0], false), [s, a, b]))) status = "!";
        if (session.hit.size > lines) result.novel.push(index);
        if (x instanceof Thrown && isNewKind(session, x.error, result.raised.length)) result.raised.push(index);
        if (index < task.collect && !(x instanceof Thrown)) result.collected.push([index, encode(s), encode(x)]);
      }
      result.statuses += status;
    }
    if (task.watch && hasChanged()) return undefined;
    results.push(result);
  }
  return hasChanged() ? undefined : results;
}

/** @param {Function} expression @param {unknown[]} operands */
function mutates(expression, operands) {
  const [s, a, b] = fresh(operands);
  attempt(expression, s, a, b);
  return fingerprint([s, a, b]) !== fingerprint(operands);
}

/** @param {Session} session @param {any} error @param {number} inThisRound */
function isNewKind(session, error, inThisRound) {
  const kind = error instanceof Stopped ? error.kind : String(error?.stack).split("\n")[1];
  const count = session.raised.get(kind) ?? 0;
  const isWanted = count === 0 || (count < EXAMPLES_PER_EXCEPTION && inThisRound < 2);
  session.raised.set(kind, count + Number(isWanted));
  return isWanted;
}

/** @param {Session} session @param {any} request */
async function probe(session, { scenario, expressions, mode, step }) {
  const state = fold(session.expression(step, false), decode(scenario.start), decode(scenario.history));
  const [a, b, c] = decode(scenario.updates);
  /** @type {Record<string, any>} */
  const reply = { state: encode(state), outcomes: [], operands: [], effects: [] };
  const results = [];
  const atStart = session.snapshot();
  let afterOne = atStart;
  for (const [position, text] of expressions.entries()) {
    const isWatched = mode === "watched" && position === 0;
    const operands = isWatched ? fresh([state, a, b, c]).slice(0, 1 + scenario.updates.length) : [state, a, b, c];
    const before = isWatched ? encode(operands) : [];
    effects.length = 0;
    let result = attempt(session.expression(text, !isWatched), operands[0], operands[1], operands[2], operands[3]);
    if (result instanceof Promise) result = await result;
    results.push(result);
    reply.outcomes.push(result instanceof Thrown ? { error: session.describeError(result.error) } : { ok: encode(result) });
    if (isWatched) {
      reply.operands = operands.map((/** @type {unknown} */ it, /** @type {number} */ index) => [before[index], encode(it)]);
      reply.effects = effects.slice(0, 4).map(({ does, stack }) => ({ does, location: session.innermost(stack) }));
      afterOne = session.snapshot();
    }
  }
  const afterTwo = session.snapshot();
  reply.variables = session.variables.flatMap(([name], it) => (afterOne[it] === atStart[it] ? [] : [{ name, settles: afterTwo[it] === afterOne[it] }]));
  reply.equal = results.length > 1 && !results.some((it) => it instanceof Thrown) && same(results[0], results[1]);
  return reply;
}

module.exports = { probe, screen };

// The fast look at many cases, and the close look at one. They only wait where a value is reloaded.
const { Stopped, effects } = require("./guard.cjs");
const { decode, encode, fingerprint, fresh, same } = require("./values.cjs");

/** @typedef {import("./session.cjs").Session} Session */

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

/** Gives null when the pool changed, which spoils the results. @param {Session} session @param {any} request */
async function screen(session, { round, tasks, step, on_copies: onCopies, shows_states: showsStates, seconds }) {
  const deadline = performance.now() + seconds * 1000;
  const updates = round.updates.map(decode);
  const untouched = fingerprint(updates);
  const reach = (/** @type {any} */ { start, history }) => fold(session.expression(step), decode(start), history.map((/** @type {number} */ it) => updates[it]));
  const states = round.states.map(reach);
  const reached = fingerprint(states);
  const hasChanged = () => !onCopies && (fingerprint(updates) !== untouched || fingerprint(states) !== reached);
  const replies = [];
  for (const task of tasks) {
    const [left, right] = task.sides.map((/** @type {string} */ side) => session.expression(side));
    const [inStates, inFirst = [], inSecond = [], inThird = []] = task.cases;
    /** @type {{statuses: string, raised: [number, string][], novel: number[], collected: unknown[]}} */
    const reply = { statuses: "", raised: [], novel: [], collected: [] };
    for (const [start, end, verifies] of task.chunks) {
      for (let index = start; index < end && (index < 4 || index % 4 > 0 || performance.now() < deadline); index++) {
        const s = states[inStates[index]], a = updates[inFirst[index]], b = updates[inSecond[index]], c = updates[inThird[index]];
        const given = task.watch && onCopies ? fresh([s, a, b]) : undefined;
        const lines = session.hit.size;
        let x = given ? attempt(left, given[0], given[1], given[2]) : attempt(left, s, a, b, c);
        let y = attempt(right, s, a, b, c);
        if (x instanceof Promise) [x, y] = [await x, await y];
        let status = x instanceof Thrown ? (y instanceof Thrown ? "b" : "l") : y instanceof Thrown ? "r" : same(x, y) ? "=" : "d";
        if (task.watch) {
          if (status === "=" && same(x, s)) status = "i";
          if (effects.splice(0).length > 0 || (given && fingerprint(given) !== fingerprint([s, a, b]))) status = "!";
          if (session.hit.size > lines) reply.novel.push(index);
          if (x instanceof Thrown && reply.raised.every(([, kind]) => kind !== x.kind())) reply.raised.push([index, x.kind()]);
          if (index < task.collect && !(x instanceof Thrown)) reply.collected.push([index, encode(x)]);
        }
        reply.statuses += status;
      }
      if (verifies && hasChanged()) return null;
      if (reply.statuses.length < end) break;
    }
    replies.push(reply);
  }
  return hasChanged() ? null : { states: showsStates ? states.map(encode) : [], tasks: replies, unreached: session.unreached() };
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
    const before = isWatched ? encode(operands) : [];
    effects.length = 0;
    let result = attempt(session.expression(text), operands[0], operands[1], operands[2], operands[3]);
    if (result instanceof Promise) result = await result;
    results.push(result);
    reply.outcomes.push(result instanceof Thrown ? { error: session.describeError(result.error) } : { ok: encode(result) });
    if (isWatched) {
      reply.operands = operands.map((/** @type {unknown} */ it, /** @type {number} */ index) => [before[index], encode(it)]);
      reply.effects = effects.slice(0, 4).map(({ does, stack }) => ({ does, location: session.innermost(stack) }));
      afterOne = session.snapshot();
    }
  }
  const afterTwo = afterOne === atStart ? atStart : session.snapshot();
  reply.variables = session.variables.flatMap(([name], it) => (afterOne[it] === atStart[it] ? [] : [{ name, settles: afterTwo[it] === afterOne[it] }]));
  reply.equal = results.length > 1 && !results.some((it) => it instanceof Thrown) && same(results[0], results[1]);
  return reply;
}

module.exports = { probe, screen };

// The close look at one scenario.
const { Thrown, attempt, fold, isThrown } = require("./calls.cjs");
const { data, effects } = require("./guard.cjs");
const { decode, encode, fresh, same } = require("./values.cjs");

// A report shows the first, and a loop may have thousands.
const MAX_EFFECTS = 4;

/** @param {import("./session.cjs").Session} session @param {any} request */
async function probe(session, { scenario, expressions, mode, step }) {
  const state = fold(session.expression(step), decode(scenario.start), decode(scenario.history));
  const updates = decode(scenario.updates);
  /** @type {Record<string, any>} */
  const reply = { state: encode(state), outcomes: [], operands: [], effects: [] };
  const results = [];
  const atStart = mode === "watched" ? session.snapshot() : [];
  let afterOne = atStart;
  for (const [position, text] of expressions.entries()) {
    const isWatched = mode === "watched" && position === 0;
    const operands = isWatched ? fresh([state, ...updates]) : [state, ...updates];
    const before = isWatched ? operands.map(encode) : [];
    effects.length = 0;
    let result = attempt(session.expression(text), ...operands);
    if (result instanceof Promise) result = await result;
    results.push(result);
    reply.outcomes.push(
      result instanceof Thrown ? { error: session.describeError(result.error) } : { ok: encode(result) },
    );
    if (isWatched) {
      reply.operands = operands.map((/** @type {unknown} */ it, /** @type {number} */ index) => [
        before[index],
        encode(it),
      ]);
      reply.effects = effects.slice(0, MAX_EFFECTS).map((it) => session.describeEffect(it));
      afterOne = session.snapshot();
    }
  }
  const afterTwo = afterOne === atStart ? atStart : session.snapshot();
  reply.variables = session.variables.flatMap(([name], it) =>
    afterOne[it] === atStart[it] ? [] : [{ name, settles: afterTwo[it] === afterOne[it] }],
  );
  reply.equal = results.length > 1 && !results.some(isThrown) && same(results[0], results[1]);
  reply.has_read_data = data.isRead;
  return reply;
}

module.exports = { probe };

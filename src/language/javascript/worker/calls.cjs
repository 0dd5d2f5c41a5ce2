// Calls into user code, which may throw.
const { Stopped } = require("./guard.cjs");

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

/** @param {Function} expression @param {unknown[]} operands @returns {any} */
function attempt(expression, ...operands) {
  try {
    const value = expression(...operands);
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

module.exports = { Thrown, attempt, fold, isThrown };

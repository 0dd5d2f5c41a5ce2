// The reducer that is loaded now: modules made of the statements that Rust picked out.
const { createRequire } = require("node:module");
const { dirname } = require("node:path");
const { pathToFileURL } = require("node:url");
const { runInThisContext } = require("node:vm");
const guard = require("./guard.cjs");
const values = require("./values.cjs");

/**
 * @typedef {{file: string, line: number}} Location
 * @typedef {[module: number, index: number]} Snippet
 * @typedef {object} Program
 * @property {{file: string, code: string}[]} modules
 * @property {[Location, number][]} probes The place of each statement, and the function that it belongs to.
 * @property {Snippet} reducer
 * @property {Snippet | null} start
 * @property {Snippet[]} invariants
 * @property {Snippet[]} classes
 * @property {string[]} libraries Files whose exports include the classes of messages.
 * @property {string | null} checkpoint The file of LangGraph's checkpoint package.
 */

/** @type {any} */
const mute = new Proxy(() => {}, { get: (_, name) => (name === "then" ? undefined : mute), apply: () => mute });
const BROKEN_INVARIANT = new Error("invariant");

class Session {
  /** @param {(url: string) => Promise<any>} importUrl */
  constructor(importUrl) {
    this.importFile = (/** @type {string} */ file) => importUrl(file.startsWith("/") ? pathToFileURL(file).href : file);
    this.program = /** @type {Program} */ ({});
    /** @type {Set<number>} */
    this.hit = new Set();
    /** What a `throw` in the user's code threw last. @type {unknown} */
    this.meant = undefined;
    /** @type {[string, () => unknown][]} */
    this.variables = [];
    /** @type {Map<string, Function>} */
    this.expressions = new Map();
    /** @type {Record<string, any>} */
    this.names = {};
    this.atLoad = "";
  }

  /** @param {Program} program */
  async begin(program) {
    [this.program, this.hit] = [program, new Set()];
    guard.data.isRead = false;
    guard.restartChance();
    await this.load();
    guard.restartChance();
  }

  async load() {
    /** @type {(() => any)[][]} */
    const given = [];
    this.variables = [];
    /** @param {Snippet} snippet */
    const value = async ([index, position]) => {
      if (!given[index]) {
        const { file, code } = this.program.modules[index];
        const tools = {
          value,
          mute,
          external: this.importFile,
          give: (given[index] = []),
          variables: this.variables,
          hit: (/** @type {number} */ probe) => this.hit.add(probe),
          meant: (/** @type {unknown} */ thrown) => (this.meant = thrown),
          meta: { url: pathToFileURL(file).href, env: {} },
        };
        await runInThisContext(`(async function (__, require, __dirname) { "use strict"; ${code}\n})`, {
          filename: file,
        })(tools, createRequire(file), dirname(file));
      }
      if (!given[index][position]) throw new ReferenceError("its modules import each other in a circle");
      return given[index][position]();
    };
    const { reducer, start, invariants, classes, libraries, checkpoint } = this.program;
    values.classes.clear();
    for (const file of libraries)
      Object.entries(await this.importFile(file)).forEach(([name, it]) => values.classes.set(name, it));
    for (const snippet of classes) await value(snippet).then((it) => values.classes.set(it.name, it));
    /** @type {((state: unknown) => unknown)[]} */
    const checks = [];
    for (const snippet of invariants) checks.push(await value(snippet));
    /** @type {any} */
    let serde;
    this.names = {
      f: await value(reducer),
      start: start && (await value(start)),
      copy: values.fresh,
      reload: async (/** @type {unknown} */ it) => {
        serde ??= new (await this.importFile(String(checkpoint))).MemorySaver().serde;
        return serde.loadsTyped(...(await serde.dumpsTyped(it)));
      },
      invariant: (/** @type {number} */ index, /** @type {unknown} */ state) => {
        const answer = /** @type {any} */ (checks[index](values.fresh(state)));
        if (answer?.then || answer?.next)
          throw new TypeError("an invariant must answer at once, so it cannot be async or a generator");
        if (!answer) throw BROKEN_INVARIANT;
        return state;
      },
    };
    this.expressions.clear();
    this.atLoad = this.snapshot().join();
  }

  describe() {
    const { f, start } = this.names;
    const isAsync = f?.constructor?.name === "AsyncFunction";
    return {
      callable: typeof f === "function",
      is_async: isAsync,
      start: [values.encode(typeof start === "function" ? start() : start)],
    };
  }

  snapshot() {
    return this.variables.map(([, read]) => values.fingerprint(read()));
  }

  /** Undoes whatever earlier calls did to outside variables. */
  async refresh() {
    if (this.snapshot().join() !== this.atLoad) await this.load();
    guard.effects.length = 0;
  }

  /** @param {string} code @returns {Function} */
  expression(code) {
    const awaited = code.replaceAll("reload(", "await reload(");
    const compile = () =>
      new Function(
        ...Object.keys(this.names),
        `return ${awaited === code ? "" : "async"} (s, a, b, c, ...more) => ${awaited}`,
      );
    const compiled = this.expressions.get(code) ?? compile()(...Object.values(this.names));
    this.expressions.set(code, compiled);
    return compiled;
  }

  /** The statements that never ran, in functions that did. */
  unreached() {
    const entered = new Set(Array.from(this.hit, (probe) => this.program.probes[probe][1]));
    return this.program.probes
      .filter(([, owner], probe) => entered.has(owner) && !this.hit.has(probe))
      .map(([place]) => place);
  }

  /** The innermost line of the user's code in a stack trace. @param {string} stack @returns {Location | null} */
  innermost(stack) {
    const frames = Array.from(stack.matchAll(/(\/[^()\n]*):(\d+):\d+\)?$/gm), ([, file, line]) => ({
      file,
      line: Number(line),
    }));
    return frames.find(({ file }) => this.program.modules.some((it) => it.file === file)) ?? null;
  }

  /** @param {import("./guard.cjs").Effect} effect */
  describeEffect({ act, file, stack }) {
    return { act, file, location: this.innermost(stack) };
  }

  /** The facts from which Rust tells a refusal from a crash. @param {any} error */
  describeError(error) {
    const special =
      error === BROKEN_INVARIANT ? "invariant" : error?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? "hang" : "raise";
    return {
      kind: error instanceof guard.Stopped ? error.kind : special,
      class: String(error?.code ?? error?.name ?? typeof error),
      message: String(error?.message ?? error).slice(0, 500),
      location: this.innermost(String(error?.stack)),
      through: [],
      explicit: error === this.meant,
      has_read_data: guard.data.isRead,
      effect: error instanceof guard.Stopped && error.effect ? this.describeEffect(error.effect) : null,
    };
  }
}

module.exports = { Session };

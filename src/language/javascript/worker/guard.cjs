// Sees what user code does outside the process, refuses what the policy says, and makes chance repeatable.
const { syncBuiltinESMExports } = require("node:module");
const { basename } = require("node:path");

const IS_TWIN = Boolean(process.env.REDUCER_LAB_TWIN);
// For the twin nothing has expired yet, whatever timestamp an input carries. For the other, everything has.
const EPOCH = IS_TWIN ? 1250 : 1_950_000_000_000;
const WRITES =
  /^(writeFile|appendFile|mkdir|mkdtemp|rm|rmdir|unlink|rename|copyFile|cp|truncate|chmod|chown|symlink|link|utimes|createWriteStream)(Sync)?$/;
const READS = /^(readFile|readdir|createReadStream)(Sync)?$/;

/**
 * @typedef {{refused: string[], secret_files: string, excused: string[]}} Policy
 * @typedef {{act: string, file: string, stack: string}} Effect
 */

/** @type {Effect[]} */
const effects = [];
let [readings, entropy] = [0, 0];
/** Whether a file has been read that may hold what the project's source does not show. */
const data = { isRead: false };

class Stopped extends Error {
  /** @param {"blocked" | "exit"} kind @param {Effect} [effect] */
  constructor(kind, effect) {
    super(effect ? "refused by reducer-lab" : "");
    this.kind = kind;
    this.effect = effect;
  }
}

/** @param {any} owner @param {RegExp} names @param {(...given: any[]) => void} before */
function intercept(owner, names, before) {
  for (const name of Object.keys(owner).filter((it) => names.test(it))) {
    const original = owner[name];
    owner[name] = function (/** @type {any[]} */ ...given) {
      before(...given);
      return original.apply(this, given);
    };
  }
}

/** @param {Policy} policy */
function install({ refused, secret_files: secretFiles, excused }) {
  /** @param {string} act */
  const note = (act, file = "") => {
    const effect = { act, file, stack: new Error().stack ?? "" };
    if (!excused.some((module) => effect.stack.includes(module))) effects.push(effect);
    if (refused.includes(act)) throw new Stopped("blocked", effect);
  };
  /** @param {unknown} path */
  const write = (path) => note("write-file", basename(String(path)));
  /** @param {unknown} path */
  const read = (path) => {
    const name = basename(String(path));
    note(new RegExp(secretFiles).test(name) ? "read-secret" : "read-file", name);
    data.isRead ||= !/\.[cm]?js$|node_modules/.test(String(path));
  };
  for (const owner of [require("node:fs"), require("node:fs/promises")]) {
    intercept(owner, WRITES, write);
    intercept(owner, READS, read);
    intercept(owner, /^open(Sync)?$/, (path, flags) => (/^[wa]|^r\+/.test(String(flags)) ? write(path) : read(path)));
  }
  Object.assign(process, { loadEnvFile: (path = ".env") => note("read-secret", basename(path)) });
  intercept(require("node:child_process"), /^(spawn|exec|fork)/, () => note("start-process"));
  const network = () => note("use-network");
  intercept(require("node:net").Socket.prototype, /^connect$/, network);
  intercept(require("node:dgram"), /^createSocket$/, network);
  intercept(require("node:dns"), /^(lookup|resolve)/, network);
  Object.assign(globalThis, { fetch: network });
  Object.defineProperty(process, "stdin", { get: () => note("read-terminal") });
  process.exit = () => {
    throw new Stopped("exit");
  };
  process.on("unhandledRejection", () => {}).on("uncaughtException", () => {});
  replaceChance();
  syncBuiltinESMExports();
}

/** Each call sees a new time and new random numbers, and the same run sees the same ones again. */
function replaceChance() {
  const now = () => EPOCH + ++readings;
  Date.now = now;
  globalThis.Date = new Proxy(Date, {
    construct: (real, given, target) => Reflect.construct(real, given.length ? given : [now()], target),
  });
  Math.random = () => (entropy = (entropy * 48271) % 2147483647) / 2147483647;
  const randomUUID = () =>
    "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () => Math.floor(Math.random() * 16).toString(16));
  for (const owner of [require("node:crypto"), globalThis.crypto])
    Object.defineProperty(owner, "randomUUID", { value: randomUUID });
}

function restartChance() {
  [readings, entropy] = [0, IS_TWIN ? 987654321 : 123456789];
}

module.exports = { Stopped, data, effects, install, restartChance };

// Starts the worker from the sources on the first line of its socket, so nothing is installed.
const { readSync } = require("node:fs");

if (Number(process.versions.node.split(".")[0]) < 20) {
  console.error(`reducer-lab needs Node 20 or later, and this is ${process.version}`);
  process.exit(1);
}

const chunk = Buffer.alloc(1 << 16);
let unread = Buffer.alloc(0);

/** @returns {string | undefined} */
function readLine() {
  /** @type {Buffer[]} */
  const parts = [];
  while (!unread.includes(10)) {
    parts.push(Buffer.from(unread));
    unread = chunk.subarray(0, readSync(0, chunk));
    if (unread.length === 0) return undefined;
  }
  const end = unread.indexOf(10);
  const line = Buffer.concat([...parts, unread.subarray(0, end)]).toString();
  unread = unread.subarray(end + 1);
  return line;
}

/** @type {{sources: Record<string, string>, policy: unknown}} */
const { sources, policy } = JSON.parse(readLine() ?? "{}");
/** @type {Record<string, {exports: any}>} */
const loaded = {};

/** @param {string} name @returns {any} */
function embedded(name) {
  if (!(name in sources)) return require(name);
  if (!(name in loaded)) new Function("require", "module", sources[name])(embedded, (loaded[name] = { exports: {} }));
  return loaded[name].exports;
}

embedded("./serve.cjs").serve(policy, readLine, (/** @type {string} */ url) => import(url));

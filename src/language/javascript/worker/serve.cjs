// The request loop: one line of JSON in, one line of JSON out.
const { closeSync, openSync, writeSync } = require("node:fs");
const { Script } = require("node:vm");
const guard = require("./guard.cjs");
const { probe } = require("./probe.cjs");
const { screen } = require("./screen.cjs");
const { Session } = require("./session.cjs");

const call = new Script("globalThis.__timed()");

/**
 * Only the engine can interrupt a loop that never ends.
 * @param {number} seconds @param {() => unknown} work
 */
function timed(seconds, work) {
  Object.assign(globalThis, { __timed: work });
  return call.runInThisContext({ timeout: Math.ceil(seconds * 1000) });
}

/** @param {Session} session @param {any} request */
async function answer(session, request) {
  if (request.call === "describe.load") return session.begin(request.program);
  if (request.call === "describe.reducer") return session.describe();
  // The second process keeps its outside variables, so a result that depends on earlier calls differs there.
  if (request.mode !== "elsewhere") await session.refresh();
  if (request.call === "probe.probe") return timed(request.patience, () => probe(session, request));
  return screen(session, request);
}

/** @param {import("./guard.cjs").Policy} policy @param {() => string | undefined} readLine @param {(url: string) => Promise<any>} importUrl */
async function serve(policy, readLine, importUrl) {
  // Replies go back down the socket that requests come from, so user code can print without harm.
  for (const descriptor of [1, 2]) {
    closeSync(descriptor);
    openSync("/dev/null", "w");
  }
  /** @param {unknown} reply */
  const send = (reply) => {
    const text = JSON.stringify(reply).replace(/(?<!\\)((?:\\\\)*)\\ud[89a-f]../g, "$1?");
    for (let rest = Buffer.from(`${text}\n`); rest.length > 0; ) rest = rest.subarray(writeSync(0, rest));
  };
  const exit = process.exit;
  guard.install(policy);
  const session = new Session(importUrl);
  send({});
  for (let line = readLine(); line !== undefined; line = readLine()) {
    send(
      await answer(session, JSON.parse(line)).then(
        (ok) => ({ ok: ok ?? null }),
        (error) => ({ error: session.describeError(error) }),
      ),
    );
  }
  exit(0);
}

module.exports = { serve };

// Times fast-check on map merging, and prints the cases done and the CPU-seconds taken.
const { isDeepStrictEqual: same } = require("node:util");
const fc = require("fast-check");

const key = fc.constantFrom(..."abcdefghijkl");
const value = fc.dictionary(key, fc.record({ status: key, amount: fc.nat(9) }), { maxKeys: 8 });

function f(existing, update) {
  const before = JSON.stringify([existing, update]);
  const merged = { ...existing, ...update };
  if (JSON.stringify([existing, update]) !== before) throw new Error("an argument changed");
  return merged;
}

function run(numRuns) {
  const laws = fc.property(value, value, value, (s, a, b) => {
    const after = f(s, a);
    return same(f(after, b), f(s, f(a, b))) && same(f(after, a), after);
  });
  fc.assert(laws, { numRuns });
  return 2 * numRuns;
}

run(500); // Warms the compiler.
const started = process.cpuUsage();
const cases = run(3000);
const { user, system } = process.cpuUsage(started);
console.log(JSON.stringify([cases, (user + system) / 1e6]));

// JavaScript values to and from the JSON form of reducer-lab's values.
const { isDeepStrictEqual } = require("node:util");

const MAX_DEPTH = 32;
const MAX_PARTS = 200_000;
const MAX_TEXT = 100_000;
const MESSAGE = "langchain_core.messages:";
const MESSAGE_FIELDS = ["content", "name", "tool_calls", "tool_call_id", "additional_kwargs"];

/** The classes that values may be built from, by name. @type {Map<string, any>} */
const classes = new Map();

/** @param {any} value */
const isPlain = (value) =>
  value !== null && typeof value === "object" && [Object.prototype, null].includes(Object.getPrototypeOf(value));

/** @param {unknown} whole @returns {any} */
function encode(whole) {
  let partsLeft = MAX_PARTS;
  /** @param {any} value @param {number} depth @returns {any} */
  function part(value, depth) {
    if (typeof value === "string")
      return value.length > MAX_TEXT ? `${value.slice(0, MAX_TEXT)}… (${value.length} characters)` : value;
    if (typeof value === "number") return Number.isFinite(value) ? value : { $float: String(value) };
    if (value === null || typeof value === "boolean") return value;
    if (value === undefined) return { $constant: "undefined" };
    if (typeof value !== "object")
      return { $object: [typeof value, typeof value === "function" ? value.name : value.toString()] };
    if (depth > MAX_DEPTH || --partsLeft < 0 || value.length > MAX_PARTS) return { $constant: "..." };
    const inner = (/** @type {unknown} */ it) => part(it, depth + 1);
    if (Array.isArray(value)) return Array.from(value, inner);
    if (typeof value.next === "function" && (value[Symbol.iterator] || value[Symbol.asyncIterator]))
      return { $constant: "an iterator" };
    if (value instanceof Set) return { $set: Array.from(value, inner) };
    if (value instanceof Map) return { $object: ["Map", { $map: Array.from(value, inner) }] };
    if (value instanceof Date) return { $object: ["Date", value.toJSON()] };
    if (value.lc_namespace?.includes("messages")) {
      const shown = MESSAGE_FIELDS.filter((name) => name === "content" || Object.keys(value[name] ?? {}).length > 0);
      return {
        $object: [
          MESSAGE + value.constructor.lc_name(),
          inner({ ...Object.fromEntries(shown.map((name) => [name, value[name]])), id: value.id ?? null }),
        ],
      };
    }
    const entries = Object.entries(value).map(([key, it]) => [key, inner(it)]);
    const fields = entries.some(([key]) => key.startsWith("$")) ? { $map: entries } : Object.fromEntries(entries);
    return isPlain(value) ? fields : { $object: [value.constructor.name, fields] };
  }
  return part(whole, 0);
}

/** @param {any} data @returns {any} */
function decode(data) {
  if (data === null || typeof data !== "object") return data;
  if (Array.isArray(data)) return data.map(decode);
  if ("$constant" in data) return undefined;
  if ("$float" in data) return Number(data.$float.replace("inf", "Infinity"));
  if ("$int" in data) return Number(data.$int);
  if ("$tuple" in data) return decode(data.$tuple);
  if ("$set" in data) return new Set(decode(data.$set));
  if ("$map" in data) return Object.fromEntries(decode(data.$map));
  if (!("$object" in data)) return Object.fromEntries(Object.entries(data).map(([key, it]) => [key, decode(it)]));
  const [name, body] = data.$object;
  if (name === "Map") return new Map(decode(body.$map ?? Object.entries(body)));
  if (name === "Date") return new Date(body);
  if (name === "bigint") return BigInt(body);
  const fields = decode(body);
  if (name.startsWith(MESSAGE))
    return new (classes.get(name.slice(MESSAGE.length)))({ ...fields, id: fields.id ?? undefined });
  return Object.assign(Object.create(classes.get(name).prototype), fields);
}

/** A deep copy that keeps each object's class. @param {any} value @returns {any} */
function fresh(value) {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(fresh);
  if (value instanceof Set) return new Set(Array.from(value, fresh));
  if (value instanceof Map) return new Map(Array.from(value, fresh));
  if (value instanceof Date) return new Date(value);
  const copy = Object.create(Object.getPrototypeOf(value));
  for (const key of Object.keys(value))
    Object.defineProperty(copy, key, {
      value: fresh(value[key]),
      writable: true,
      enumerable: true,
      configurable: true,
    });
  // LangChain's `instanceof` looks for a symbol.
  for (const key of Object.getOwnPropertySymbols(value)) copy[key] = value[key];
  return copy;
}

/** Equality by content, in which NaN equals NaN and the order of keys does not count. @param {any} a @param {any} b @returns {boolean} */
function same(a, b) {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((it, index) => same(it, b[index]));
  if (!isPlain(a) || !isPlain(b)) return isDeepStrictEqual(a, b);
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => key in b && same(a[key], b[key]));
}

/** @param {unknown} value */
const fingerprint = (value) => JSON.stringify(encode(value));

module.exports = { classes, decode, encode, fingerprint, fresh, same };

// Supplies `structuredClone`, for the kinds of value that a plan can make.
(function (unavailable) {
  "use strict";
  const { defineProperty, getPrototypeOf, hasOwn, keys } = Object;
  const errorTypes = [TypeError, RangeError, SyntaxError, ReferenceError, URIError, Error];

  const define = (object, key, value, enumerable) =>
    defineProperty(object, key, { value, enumerable, writable: true, configurable: true });

  const emptyCopy = (value) => {
    if (Array.isArray(value)) return new Array(value.length);
    if (value instanceof Date) return new Date(value.getTime());
    if (value instanceof RegExp) return new RegExp(value.source, value.flags);
    if (value instanceof Map) return new Map();
    if (value instanceof Set) return new Set();
    if (value instanceof Error) return new (errorTypes.find((type) => value instanceof type))(value.message);
    if (typeof value === "function" || value instanceof Promise) {
      const error = new Error("A function or a promise could not be cloned.");
      throw define(error, "name", "DataCloneError", false);
    }
    return [Object.prototype, null].includes(getPrototypeOf(value)) ? {} : unavailable("structuredClone of a URL");
  };

  const clone = (value, copies) => {
    if (Object(value) !== value) return value;
    if (copies.has(value)) return copies.get(value);
    const copy = emptyCopy(value);
    copies.set(value, copy);
    if (value instanceof Map) value.forEach((item, key) => copy.set(clone(key, copies), clone(item, copies)));
    else if (value instanceof Set) value.forEach((item) => copy.add(clone(item, copies)));
    else if (value instanceof Error) hasOwn(value, "cause") && define(copy, "cause", clone(value.cause, copies), false);
    else if (!(value instanceof Date || value instanceof RegExp)) {
      for (const key of keys(value)) define(copy, key, clone(value[key], copies), true);
    }
    return copy;
  };

  const structuredClone = (value, options) =>
    options === undefined ? clone(value, new Map()) : unavailable("structuredClone with options");

  return { install: () => Object.assign(globalThis, { structuredClone }) };
})

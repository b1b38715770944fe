// Cuts the engine's library down to what plans may use, freezes it, and returns the handle that child.py drives.
// `supplements` are the other scripts of this folder, each a function that returns what it adds to the library.
"use strict";
(function (library, toolNames, program, ...supplements) {
  const { freeze, getOwnPropertyNames, getPrototypeOf, fromEntries } = Object;
  const { parse, stringify } = JSON;
  const apply = Reflect.apply, ownKeys = Reflect.ownKeys, describe = Object.getOwnPropertyDescriptor;
  const forbidden = new Set(library.forbidden), hooks = new Set(library.hooks), methods = new Set();

  const key = (given) => {
    const text = `${given}`;
    if (forbidden.has(text)) throw new TypeError(`A plan may not use the key ${text}.`);
    return text;
  };
  const newKey = (given) => {
    const text = key(given);
    if (hooks.has(text)) throw new TypeError(`A plan may not define ${text}.`);
    return text;
  };
  const own = (value) => {
    if (methods.has(value)) throw new TypeError("A built-in method may only be called by its name.");
    return value;
  };

  const requests = [], waiting = new Map(), printed = [], tools = Object.create(null);
  let count = 0, ending = null;
  for (const name of toolNames) {
    const [server, tool] = name.split(".");
    (tools[server] ??= Object.create(null))[tool] = (given = {}) => new Promise((resolve, reject) => {
      requests.push(stringify({ id: count, tool: name, arguments: given }));
      waiting.set(count++, { resolve, reject });
    });
  }
  const AsyncFunction = (async () => {}).constructor;
  const plan = new AsyncFunction("tools", "$$key", "$$newKey", "$$own", `"use strict";${program}`);

  const print = (...parts) => {
    try {
      const text = parts.map((part) => (typeof part === "string" ? part : stringify(part))).join(" ");
      if (printed.length < 100) printed.push(text.slice(0, 1000));
    } catch {}
  };
  globalThis.console = fromEntries(library.statics.console.map((name) => [name, print]));
  const checkedPair = (pair) => (Object(pair) === pair ? [newKey(pair[0]), pair[1]] : pair);
  Object.fromEntries = (pairs) => fromEntries([...pairs].map(checkedPair));
  JSON.parse = (text, revive) => parse(text, typeof revive !== "function" ? undefined : (name, value) => {
    const revived = revive(name, value);
    if (typeof revived === "function") newKey(name);
    return revived;
  });
  Object.freeze = (value) => value;
  // No `catch` gets past this, so a plan never goes on with a result that JavaScript would not have given.
  const unavailable = (what) => {
    const error = `${what} is not available in a plan.`;
    ending ??= stringify({ error: error.slice(0, 2000), printed });
    throw new RangeError(error);
  };
  for (const supplement of supplements) supplement(unavailable).install();
  // An iterator remembers how far it was read, which the analysis does not follow. Plans get arrays.
  for (const type of [Array, Map, Set, String]) {
    for (const name of ["keys", "values", "entries", "matchAll"]) {
      const lazy = type.prototype[name];
      if (lazy) type.prototype[name] = { [name](...given) { return [...apply(lazy, this, given)]; } }[name];
    }
  }

  const keepOnly = (object, names) => {
    for (const name of getOwnPropertyNames(object)) {
      if (typeof describe(object, name).value === "function" && !names.includes(name)) {
        Reflect.deleteProperty(object, name);
      }
    }
  };
  const functionTypes = [plan, function* () {}, async function* () {}, () => {}].map(getPrototypeOf);
  const types = [Object, String, Number, Boolean, Promise, ...library.constructors.flatMap((name) => globalThis[name] ?? [])];
  const errors = [ReferenceError, URIError, InternalError, AggregateError];
  for (const prototype of [...functionTypes, ...[...types, ...errors].map((type) => type.prototype)]) {
    const needed = prototype === Promise.prototype || prototype === RegExp.prototype ? ["constructor"] : [];
    keepOnly(prototype, [...library.methods, ...needed]);
    for (const name of ownKeys(prototype)) {
      const { value } = describe(prototype, name);
      if (typeof value === "function") methods.add(value);
    }
  }
  delete Object.prototype.__proto__;
  for (const name of ["caller", "arguments"]) delete Function.prototype[name];
  for (const name of ["prepareStackTrace", "stackTraceLimit"]) delete Error[name];
  for (const name of library.globals) {
    if (library.supplied.includes(name)) continue;
    if (Object(globalThis[name]) === globalThis[name]) keepOnly(globalThis[name], library.statics[name] ?? []);
  }
  const world = globalThis, kept = library.globals.map((name) => world[name]);
  for (const name of getOwnPropertyNames(world)) if (!library.globals.includes(name)) delete world[name];
  const frozen = new Set();
  const harden = (value) => {
    if (Object(value) !== value || frozen.has(value)) return;
    frozen.add(value);
    // Left open so that `error.message = ...` works. They hold no method but a hook, which cannot be set.
    if (!(value instanceof Error) && value !== Error.prototype) freeze(value);
    for (const name of ownKeys(value)) harden(describe(value, name).value);
  };
  [...kept, ...functionTypes].forEach(harden);

  const failure = (error) => {
    try {
      return stringify({ error: (error instanceof Error ? `${error}` : stringify(error) ?? "undefined").slice(0, 2000), printed });
    } catch {
      return '{"error": "The plan threw a value that cannot be shown."}';
    }
  };
  plan(tools, key, newKey, own)
    .then((result) => stringify({ result: result ?? null, printed }))
    .then((text) => (ending ??= text), (error) => (ending ??= failure(error)));

  return (answer) => {
    if (answer) {
      const { id, value, error } = parse(answer), call = waiting.get(id);
      waiting.delete(id);
      return error === undefined ? call.resolve(value) : call.reject(new Error(error));
    }
    // Joined, since adding long strings makes a rope, which the Python binding cannot read.
    return ['{"calls": [', requests.splice(0).join(), '], "ending": ', ending ?? "null", "}"].join("");
  };
})

// Is loaded with `node --require` inside the sandbox. A stand-in takes the place of each package that a bundled script
// cannot `require`, so that the script goes on to its own work.
const Module = require("module");
const load = Module._load;

const standIn = new Proxy(function () {}, {
  get: (target, key) => (key === "then" ? undefined : key === Symbol.toPrimitive ? () => "sample" : standIn),
  apply: () => standIn,
  construct: () => standIn,
});

Module._load = function (name, ...rest) {
  try {
    return load.call(this, name, ...rest);
  } catch (error) {
    if (error.code === "MODULE_NOT_FOUND" && !/^[./]/.test(name)) return standIn;
    throw error;
  }
};

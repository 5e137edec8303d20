// Imports each entry that `entries.json` lists, and appends a line of JSON about it to `results`.
// Both files lie beside this one, as the package's code may print anything.
import fs from "node:fs";
import { createRequire } from "node:module";
import { setImmediate as nextTurn } from "node:timers/promises";

const require = createRequire(import.meta.url);
const results = new URL("results", import.meta.url);
const entries = JSON.parse(fs.readFileSync(new URL("entries.json", import.meta.url), "utf8"));

// A timer of one entry that throws must not be blamed on the next.
process.on("uncaughtException", () => {});

// A rejection ends a user's Node, unless the package listens for it too.
let rejections = [];
process.on("unhandledRejection", (reason) => {
  if (process.listenerCount("unhandledRejection") === 1) rejections.push(reason);
});

function isEmpty(value) {
  if (value === undefined || value === null) return true;
  if (typeof value !== "object") return false;
  const isPlain = [null, Object.prototype].includes(Object.getPrototypeOf(value));
  return isPlain && Object.getOwnPropertyNames(value).every((name) => name === "__esModule");
}

function exportsNothing(exported, way) {
  if (way === "require") return isEmpty(exported);
  // Node shows CommonJS as a module with these names, even if it exports nothing.
  const added = ["default", "module.exports", "__esModule"];
  return Object.keys(exported).every((name) => added.includes(name)) && isEmpty(exported.default);
}

function isPlugin(value) {
  const hasStart = ["server", "setup", "effect"].some((key) => typeof value?.[key] === "function");
  return hasStart && typeof value.id === "string";
}

async function examine({ specifier, way }) {
  try {
    rejections = [];
    const exported = way === "require" ? require(specifier) : await import(specifier);
    await nextTurn(); // Node reports a rejection only then.
    if (rejections.length > 0) throw rejections[0];
    if (exportsNothing(exported, way)) return { outcome: "empty" };
    return { outcome: isPlugin(exported.default) ? "plugin" : "exports" };
  } catch (error) {
    return { outcome: "failed", error: String(error?.message ?? error).slice(0, 2000) };
  }
}

fs.writeFileSync(results, "");
for (const entry of entries) {
  fs.appendFileSync(results, JSON.stringify(await examine(entry)) + "\n");
}
// An entry may have left a timer or a server running.
process.exit(0);

// Reads the names of rows and some texts, and prints what the real functions of those names make of the texts.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const { checks, encoders, schemas, quoters, samples, hostile, texts } = JSON.parse(readFileSync(0, "utf8"));
const versionOf = (folder) => createRequire(import.meta.url)(`./node_modules/${folder}/package.json`).version;
const copies = { validator: ["validator", "validator-old"], zod: ["zod", "zod-3", "zod-4.0"] };

/** Yields each installed function that a row's path names. */
async function* functionsAt(path) {
  const [root, ...names] = path.split(".");
  if (root === "tslib") {
    yield { run: (text) => String(new URLSearchParams([[text, text]])) };
    return;
  }
  for (const folder of copies[root] ?? [root]) {
    let owner;
    let value = root in globalThis && !names.length ? globalThis[root] : root === "Number" ? Number : await import(folder).catch(() => undefined);
    for (const name of names) {
      const made = name.endsWith("()");
      owner = value?.default?.[name] ? value.default : value;
      value = made ? new owner[name.slice(0, -2)]({ shell: "bash" }) : owner?.[name];
    }
    const f = typeof value === "function" ? value : value?.default;
    if (typeof f === "function") yield { package: root, version: root in copies ? versionOf(folder) : "", run: f.bind(owner) };
  }
}

/** Yields each installed schema of a name, as a function that gives what passes it. */
async function* schemasNamed(name) {
  const argument = name === "hash" ? ["md5"] : [];
  for (const folder of copies.zod) {
    const { z } = await import(folder);
    for (const owner of [z, z.iso, z.string()]) {
      if (typeof owner?.[name] !== "function" || (owner === z && name === "date")) continue;
      const schema = owner[name](...argument);
      yield { package: "zod", version: versionOf(folder), run: (text) => schema.safeParse(text).data };
    }
  }
  const v = await import("valibot");
  for (const action of { strictBase64: ["base64"], ip: ["ip", "ipv6"], base64: [], ipv6: [], date: [] }[name] ?? [name]) {
    if (!v[action]) continue;
    const schema = v.pipe(v.string(), v[action](...argument.map((type) => [type])));
    yield { package: "valibot", run: (text) => (v.is(schema, text) ? text : undefined) };
  }
}

function attempt(run, text) {
  try {
    return run(text);
  } catch {
    return undefined;
  }
}

/** Gives what passes of the samples, and of each of those with hostile text put in. */
function admitted(run) {
  const found = new Set();
  const add = (text) => ((passed) => passed !== undefined && found.add(passed))(attempt(run, text));
  const valid = samples.filter((sample) => attempt(run, sample) !== undefined);
  for (const sample of [...valid.slice(0, 3), ...valid.slice(-2)]) {
    for (const at of new Set([0, 1, 2, sample.length >> 1, sample.length - 3, sample.length - 1, sample.length])) {
      for (const text of ["", ...hostile]) {
        add(sample.slice(0, at) + text + sample.slice(at));
        add(sample.slice(0, at) + text + sample.slice(at + text.length));
      }
    }
  }
  return [...found];
}

const results = [];
async function probe(kind, names, find, values) {
  for (const name of names) {
    for await (const { run, ...where } of find(name.split(" ")[0])) results.push({ kind, name, ...where, values: values(run, name) });
  }
}
const options = (name) => (name.includes(" ") ? [{ [name.split(" ")[1]]: true }] : name === "validator.isHash" ? ["md5"] : []);
const operand = (name, text) => (/stringify|\.encode$/.test(name) ? { [text]: text } : /shell-|join/.test(name) ? [text] : text);
await probe("check", checks, functionsAt, (run, name) => admitted((text) => (run(text, ...options(name)) ? text : undefined)));
await probe("schema", schemas, schemasNamed, admitted);
await probe("encoder", encoders, functionsAt, (run, name) => texts.map((text) => attempt(() => run(operand(name, text), ...options(name))) ?? ""));
await probe("quoter", quoters, functionsAt, (run, name) => texts.map((text) => run(operand(name, text))));
console.log(JSON.stringify(results));

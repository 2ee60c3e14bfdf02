// Lints resources/js. Files share one scope, so ESLint gets each program of programs.json whole.

import { readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { Linter } from "eslint";

const folder = process.argv[2] ?? "resources/js";
const programs = JSON.parse(readFileSync(join(folder, "programs.json"), "utf8"));

// What QuickJS and core/javascript/runtime/interpreter.py add to the language's own globals.
const GLOBALS = ["InternalError", "performance", "atob", "btoa", "runtimeLines"];
const RULES = {
  "no-undef": "error",
  "no-unused-vars": ["error", { ignoreRestSiblings: true }],
  "no-redeclare": ["error", { builtinGlobals: false }],
  "no-const-assign": "error",
  "no-dupe-keys": "error",
  "no-eval": ["error", { allowIndirect: true }],
  "mapfold/own-variables": "error",
};

/** A rule: only the file that declares a variable assigns to it. */
const ownVariables = (fileAt) => ({
  create: (context) => ({
    Program() {
      for (const { name, identifiers, references } of context.sourceCode.scopeManager.globalScope.variables) {
        const owner = identifiers[0] && fileAt(identifiers[0].loc.start.line);
        for (const { identifier } of references.filter((reference) => reference.isWrite())) {
          if (fileAt(identifier.loc.start.line) === owner) continue;
          context.report({ node: identifier, message: `'${name}' belongs to ${owner ?? "the language"}.` });
        }
      }
    },
  }),
});

function problemsIn(files) {
  const lines = files.flatMap((file) => {
    const texts = readFileSync(join(folder, file), "utf8").trimEnd().split("\n");
    return texts.map((text, at) => ({ file, text, place: `${join(folder, file)}:${at + 1}` }));
  });
  const fileAt = (line) => lines[line - 1].file;
  const messages = new Linter().verify(`"use strict"; ${lines.map(({ text }) => text).join("\n")}; enter`, {
    languageOptions: { sourceType: "script", globals: Object.fromEntries(GLOBALS.map((name) => [name, "readonly"])) },
    plugins: { mapfold: { rules: { "own-variables": ownVariables(fileAt) } } },
    rules: RULES,
  });
  return messages.map(({ line, message, ruleId }) => ({
    file: fileAt(line),
    text: `${lines[line - 1].place}: ${message}`,
    isUnused: ruleId === "no-unused-vars",
  }));
}

const results = Object.values(programs)
  .map((names) => [...new Set([...programs.runtime, ...names])].map((name) => `${name}.js`))
  .map((files) => ({ files, problems: problemsIn(files) }));

// A name is unused only if none of the programs that have its file uses it.
const isEverywhere = ({ file, text }) =>
  results.every(({ files, problems }) => !files.includes(file) || problems.some((each) => each.text === text));
const problems = results.flatMap((result) => result.problems).filter((each) => !each.isUnused || isEverywhere(each));
const strays = readdirSync(folder, { recursive: true })
  .filter((file) => file.endsWith(".js") && !results.some(({ files }) => files.includes(file.replaceAll(sep, "/"))))
  .map((file) => `${join(folder, file)}: No program has this file.`);

const report = new Set([...problems.map(({ text }) => text), ...strays]);
for (const line of report) console.error(line);
process.exitCode = report.size ? 1 : 0;

// Checks the syntax of style sheets, and each value against its property's grammar. tests/lint runs it.
/* eslint-env node */
"use strict";

const { readFileSync } = require("fs");
const { lexer, parse, walk, generate } = require("css-tree");

// They are in every current browser, and newer than the grammar in Debian's css-tree.
const NEWER = /^(color-scheme|(-webkit-)?print-color-adjust|contain|contain-intrinsic-size|content-visibility):/;

for (const file of process.argv.slice(2)) {
  const object = (line, message) => {
    console.log(`${file}:${line}: ${message}`);
    process.exitCode = 1;
  };
  const text = readFileSync(file, "utf8");
  const sheet = parse(text, { positions: true, onParseError: (error) => object(error.line, error.message) });
  walk(sheet, (node) => {
    if (node.type !== "Declaration" || node.property.startsWith("--") || NEWER.test(generate(node))) return;
    const variables = [...generate(node.value).matchAll(/var\((--[\w-]+)/g)].map((match) => match[1]);
    for (const name of variables) if (!text.includes(`${name}:`)) object(node.loc.start.line, `${name} is never set`);
    const { error } = variables.length === 0 ? lexer.matchDeclaration(node) : {};
    if (error) object(node.loc.start.line, `${generate(node)}: ${error.message.split("\n")[0]}`);
  });
}

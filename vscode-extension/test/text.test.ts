import assert from "node:assert/strict";
import { it } from "node:test";
import { laidOut } from "../src/layout";
import { codeBlock, inputSummary, withoutIcons, withoutLinks, wrapped } from "../src/text";

it("keeps icons and links in a result as text", () => {
  assert.doesNotMatch(withoutIcons("'$(check)'"), /\$\(/);
  assert.doesNotMatch(withoutLinks("'[press](command:workbench.action.quit)'"), /\]\(/);
  assert.equal(withoutLinks("handlers[0](1)"), "handlers[0](1)");
});

it("fences code with more backticks than it holds", () => {
  assert.equal(codeBlock("'```'"), "\n````python\n'```'\n````\n");
});

it("shows an input's setup without its imports", () => {
  assert.equal(inputSummary({ setup: "import os\nitems = [1]", call: "pop(items)" }), "items = [1]; pop(items)");
});

it("spreads both results over lines when one is long, and leaves strings whole", () => {
  const text = `'${"a, (b".repeat(20)}'`;
  assert.deepEqual(laidOut([`[${text}, []]`, "[1]"]), [`[\n    ${text},\n    []\n]`, "[\n    1\n]"]);
  assert.deepEqual(laidOut(["[1, 2]", "[1]"]), ["[1, 2]", "[1]"]);
});

it("wraps a message at spaces, and loses no word", () => {
  const longWord = "x".repeat(50);
  assert.deepEqual(wrapped(`no difference in 3,686 calls, but none reached ${longWord} here`), [
    "no difference in 3,686 calls, but",
    "none reached",
    longWord,
    "here",
  ]);
});

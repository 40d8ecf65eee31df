/** The one editor that all tests share, and steps that each go on from the one before. */

import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import path from "node:path";
import { after, before, it } from "node:test";
import { CodeServer } from "./codeServer";
import type { Workbench } from "./workbench";

export const SERVER = path.resolve("../.venv/bin/probemark");
export const editor = new CodeServer();

before(async () => {
  assert.ok(existsSync(SERVER), `${SERVER} is missing.`);
  rmSync("out/screenshots", { recursive: true, force: true });
  await editor.start();
});

after(() => editor.stop());

export type Step = (name: string, body: (ui: Workbench) => Promise<void>) => void;

export function steps(window: () => Workbench): Step {
  let hasFailed = false;
  return (name, body) => {
    it(name, async () => {
      assert.ok(!hasFailed, "An earlier step failed.");
      await body(window()).catch(async (error: unknown) => {
        hasFailed = true;
        await window().photograph("failure");
        console.error(editor.extensionLog());
        throw error;
      });
    });
  };
}

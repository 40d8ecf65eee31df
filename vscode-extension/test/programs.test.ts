/** Where programs are looked for on each system. */

import assert from "node:assert/strict";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { it } from "node:test";
import { findOnPath, programIn } from "../src/programs";

it("knows where a virtual environment keeps its programs", () => {
  assert.equal(programIn("env", "python", "win32"), path.join("env", "Scripts", "python.exe"));
  assert.equal(programIn("env", "python", "darwin"), path.join("env", "bin", "python"));
});

it("looks for an .exe on Windows, and only there", async (test) => {
  const folder = await mkdtemp(path.join(tmpdir(), "programs-"));
  test.after(() => rm(folder, { recursive: true }));
  await writeFile(path.join(folder, "probemark.exe"), "", { mode: 0o755 });
  process.env.PATH = folder;
  assert.equal(await findOnPath("probemark", "win32"), path.join(folder, "probemark.exe"));
  assert.equal(await findOnPath("probemark", "linux"), undefined);
});

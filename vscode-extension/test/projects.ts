/** The projects that the tests open. */

import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";

export function write(file: string, text: string): void {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, text);
}

export function writeJson(file: string, value: unknown): void {
  write(file, JSON.stringify(value));
}

export function replaceIn(file: string, before: string, after: string): void {
  write(file, readFileSync(file, "utf8").replace(before, after));
}

export function gitIn(root: string): (...args: string[]) => Buffer {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  return (...args) => execFileSync("git", args, { cwd: root, env });
}

export function commitAll(root: string): void {
  const git = gitIn(root);
  git("-c", "init.defaultBranch=main", "init", "--quiet");
  git("config", "user.name", "probemark");
  git("config", "user.email", "test@example.com");
  git("add", "--all");
  git("commit", "--quiet", "--message", "A step");
}

export function makeBikeshare(root: string): void {
  cpSync("../examples/bikeshare", root, { recursive: true, filter: (file) => !file.includes("__pycache__") });
  replaceIn(path.join(root, "pyproject.toml"), "[tool.probemark]", "[tool.probemark]\nsearch-calls = 1000");
  commitAll(root);
}

/** `rates` exists only in the folder's own environment, so a result shows which interpreter ran it. */
export function makeService(folder: string, rate: number): void {
  const environment = path.join(folder, ".venv");
  execFileSync("python3", ["-m", "venv", "--without-pip", environment]);
  const findPackages = ["-c", "import sysconfig; print(sysconfig.get_path('purelib'))"];
  const packages = execFileSync(path.join(environment, "bin/python"), findPackages, { encoding: "utf8" }).trim();
  write(path.join(packages, "rates.py"), `RATE = ${rate}\n`);
  write(path.join(folder, ".gitignore"), ".venv/\n");
  write(path.join(folder, "price.py"), "from rates import RATE\n\n\ndef price() -> int:\n    return RATE\n");
}

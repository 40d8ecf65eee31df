/** Finds and runs programs, never through a shell. */

import { execFile } from "node:child_process";
import { access, constants, stat } from "node:fs/promises";
import path from "node:path";
import { promisify } from "node:util";

const LONGEST_RUN_MS = 10 * 60_000;

export async function run(program: string, args: string[], cwd: string): Promise<string> {
  const { stdout } = await promisify(execFile)(program, args, { cwd, timeout: LONGEST_RUN_MS });
  return stdout.trim();
}

export async function isProgram(file: string): Promise<boolean> {
  try {
    await access(file, constants.X_OK);
    return (await stat(file)).isFile();
  } catch {
    return false;
  }
}

/** Relative entries of PATH are left out: they would name a program in whichever folder is open. */
export async function findOnPath(name: string): Promise<string | undefined> {
  for (const folder of (process.env.PATH ?? "").split(path.delimiter)) {
    if (path.isAbsolute(folder) && (await isProgram(path.join(folder, name)))) {
      return path.join(folder, name);
    }
  }
  return undefined;
}

/** Finds and runs programs, never through a shell. */

import { execFile } from "node:child_process";
import { access, constants, stat } from "node:fs/promises";
import path from "node:path";
import { promisify } from "node:util";

const LONGEST_RUN_MS = 10 * 60_000;

export async function run(program: string, args: string[], cwd: string): Promise<string> {
  const { stdout } = await promisify(execFile)(program, args, { cwd, timeout: LONGEST_RUN_MS, windowsHide: true });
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

/** The path of a program in a virtual environment. */
export function programIn(environment: string, name: string, platform = process.platform): string {
  return path.join(environment, platform === "win32" ? "Scripts" : "bin", fileName(name, platform));
}

/** Relative entries of PATH are left out: they would name a program in whichever folder is open. */
export async function findOnPath(name: string, platform = process.platform): Promise<string | undefined> {
  for (const folder of (process.env.PATH ?? "").split(path.delimiter)) {
    const file = path.join(folder, fileName(name, platform));
    if (path.isAbsolute(folder) && (await isProgram(file))) {
      return file;
    }
  }
  return undefined;
}

function fileName(program: string, platform: string): string {
  return platform === "win32" ? `${program}.exe` : program;
}

/** Finds the server: the setting, then PATH, then a private environment made from the bundled wheel. */

import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import path from "node:path";
import * as vscode from "vscode";
import { findOnPath, isProgram, programIn, run } from "./programs";

const PYTHON_NAMES = ["python3", "python3.14", "python3.13", "python3.12", "python3.11", "python", "py"];
const VERSION_CHECK = "import sys; sys.exit(sys.version_info < (3, 11))";
const PIP_INSTALL = ["-I", "-m", "pip", "install", "--no-input", "--no-compile"];
const READY_MARK = "ready";

/** The message of what it throws tells the user what is missing. */
export async function findServer(context: vscode.ExtensionContext, editorPythons: string[]): Promise<string> {
  const configured = vscode.workspace.getConfiguration("probemark").get<string>("serverPath", "");
  if (!configured) {
    return (await findOnPath("probemark")) ?? (await privateServer(context, editorPythons));
  }
  const program = configured.replace(/^~(?=[/\\])/, homedir);
  if (!path.isAbsolute(program) || !(await isProgram(program))) {
    throw new Error(`There is no program at ${configured}. Set probemark.serverPath to an absolute path, or clear it.`);
  }
  return program;
}

async function privateServer(context: vscode.ExtensionContext, editorPythons: string[]): Promise<string> {
  const wheel = await bundledWheel(context);
  const home = path.join(context.globalStorageUri.fsPath, "servers");
  const build = createHash("sha256")
    .update(await readFile(wheel))
    .digest("hex")
    .slice(0, 12);
  await mkdir(home, { recursive: true });
  for (const name of await readdir(home)) {
    const environment = path.join(home, name);
    if (!name.startsWith(build)) {
      // Windows refuses while another window still runs that server.
      await rm(environment, { recursive: true, force: true }).catch(() => undefined);
    } else if (await isUsable(environment)) {
      return programIn(environment, "probemark");
    }
  }
  const python = await recentPython(editorPythons, home);
  // A folder of its own for each attempt, since two windows can start at once.
  const environment = await mkdtemp(path.join(home, `${build}-`));
  await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title: "probemark: setting up its server (once)…" },
    () => install(python, wheel, environment),
  );
  return programIn(environment, "probemark");
}

async function bundledWheel(context: vscode.ExtensionContext): Promise<string> {
  const folder = context.asAbsolutePath("dist/wheel");
  const wheel = (await readdir(folder).catch(() => [])).find((name) => name.endsWith(".whl"));
  if (!wheel) {
    throw new Error("This build of the extension holds no server. Put probemark on PATH, or set probemark.serverPath.");
  }
  return path.join(folder, wheel);
}

/** An upgrade of the system can take the environment's interpreter away. */
async function isUsable(environment: string): Promise<boolean> {
  return existsSync(path.join(environment, READY_MARK)) && isProgram(programIn(environment, "python"));
}

async function recentPython(editorPythons: string[], cwd: string): Promise<string> {
  for (const python of [...(await Promise.all(PYTHON_NAMES.map((name) => findOnPath(name)))), ...editorPythons]) {
    if (python && (await run(python, ["-I", "-c", VERSION_CHECK], cwd).catch(() => undefined)) !== undefined) {
      return python;
    }
  }
  throw new Error("The server needs Python 3.11 or later, and there is none on PATH. Your project can keep its own.");
}

async function install(python: string, wheel: string, environment: string): Promise<void> {
  let problem = `${python} could not make a virtual environment. On Debian and Ubuntu, install python3-venv.`;
  try {
    await run(python, ["-I", "-m", "venv", environment], environment);
    problem = "pip could not install the server's dependencies. Check the network and pip's index settings.";
    const pip = (...words: string[]) => run(programIn(environment, "python"), [...PIP_INSTALL, ...words], environment);
    await pip(`${wheel}[anthropic]`);
    // Only proofs need Z3, and where it has no wheel, compiling it would take many minutes.
    await pip("--only-binary", ":all:", "z3-solver>=4.13").catch(() => undefined);
    await writeFile(path.join(environment, READY_MARK), "");
  } catch (error) {
    await rm(environment, { recursive: true, force: true });
    throw new Error(problem, { cause: error });
  }
}

/** "Debug this input": hands a scratch script to the Python debugger. */

import { mkdir, writeFile } from "node:fs/promises";
import path from "node:path";
import * as vscode from "vscode";
import { debugScript } from "./debugScript";
import type { Server } from "./server";
import type { DifferenceSubject } from "./subjects";

const DEBUGGER = "ms-python.debugpy";

export async function debugInput(
  context: vscode.ExtensionContext,
  server: Server,
  subject: DifferenceSubject,
): Promise<void> {
  const { uri, target, result, difference } = subject;
  const scratch = path.join((context.storageUri ?? context.globalStorageUri).fsPath, "debug");
  const program = path.join(scratch, "probemark_input.py");
  await mkdir(scratch, { recursive: true });
  const reply = await server.execute("debugScript", { uri, target, setup: difference.setup, call: difference.call });
  await writeFile(program, reply.script ?? debugScript(result.module, result.import_root, difference));
  if (!vscode.extensions.getExtension(DEBUGGER)) {
    void explainMissingDebugger(program);
    return;
  }
  const folder = vscode.workspace.getWorkspaceFolder(vscode.Uri.parse(uri));
  await vscode.debug.startDebugging(folder, {
    type: "debugpy",
    request: "launch",
    name: `probemark: ${target}`,
    program,
    python: reply.python, // The one that found the difference.
    cwd: reply.folder,
    console: "internalConsole",
  });
}

async function explainMissingDebugger(program: string): Promise<void> {
  const text =
    "probemark: Debugging needs the Python Debugger extension. The script also runs in a terminal, under pdb.";
  const choice = await vscode.window.showWarningMessage(text, "Find the Extension", "Open the Script");
  if (choice === "Open the Script") {
    await vscode.window.showTextDocument(vscode.Uri.file(program));
  } else if (choice) {
    await vscode.commands.executeCommand("workbench.extensions.search", `@id:${DEBUGGER}`);
  }
}

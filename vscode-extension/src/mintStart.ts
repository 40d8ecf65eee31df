/** What "Mint a Function…" works on: the stub at the cursor, or else a function that the user describes. */

import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { notify } from "./notices";
import { ask } from "./prompt";
import type { MintStart } from "./protocol";
import { activeFolder } from "./settings";
import { pythonFileInView } from "./subjects";

const TITLE = "Mint a function: write it by answering a few questions";

/** Offered again next time: a mint resumes only from the same words, and a refused signature can be corrected. */
const last = { intent: "", signature: "" };

export async function whatToMint(): Promise<MintStart | undefined> {
  return (await stubAtCursor()) ?? (await describeFunction());
}

async function stubAtCursor(): Promise<MintStart | undefined> {
  const editor = vscode.window.activeTextEditor;
  const actions = editor
    ? await vscode.commands.executeCommand<vscode.CodeAction[]>(
        "vscode.executeCodeActionProvider",
        editor.document.uri,
        editor.selection,
        vscode.CodeActionKind.QuickFix.value,
      )
    : [];
  const offer = actions.find(({ command }) => command?.command === "probemark.client.mint");
  return offer?.command?.arguments?.[0] as MintStart | undefined;
}

async function describeFunction(): Promise<MintStart | undefined> {
  const seen = { wentBack: false };
  const recalled = (value: string) => ({ value, selection: [0, value.length] as [number, number] });
  const prompt = "What it should do. This and an outline of the file are sent to your language model.";
  const intent = await ask({ title: `${TITLE} (1/2)`, prompt, ...recalled(last.intent) });
  if (!intent) {
    return undefined;
  }
  last.intent = intent;
  const signature = await ask({
    title: `${TITLE} (2/2)`,
    prompt: "Its signature, such as median(values: list[float]) -> float.",
    button: vscode.QuickInputButtons.Back,
    onPress: () => (seen.wentBack = true),
    ...recalled(last.signature),
  });
  if (!signature) {
    return seen.wentBack ? describeFunction() : undefined;
  }
  last.signature = signature;
  const file = pythonFileInView() ?? (await newFile(signature));
  return file && { uri: file.toString(), intent, signature };
}

async function newFile(signature: string): Promise<vscode.Uri | undefined> {
  const folder = activeFolder();
  if (!folder) {
    void notify("news", "Open a folder or a Python file first.");
    return undefined;
  }
  const name = await ask({
    title: TITLE,
    prompt: "The file for it, relative to the workspace folder.",
    value: `${/(\w+)\s*\(/.exec(signature)?.[1] ?? "minted"}.py`,
    errorIn: (typed) => Promise.resolve(typed.endsWith(".py") ? undefined : "The name must end in .py."),
  });
  if (!name) {
    return undefined;
  }
  const file = vscode.Uri.joinPath(folder, name);
  if (!existsSync(file.fsPath)) {
    await vscode.workspace.fs.writeFile(file, new Uint8Array());
  }
  await vscode.window.showTextDocument(file);
  return file;
}

/** What a command acts on. A row of the sidebar is one of these, and so is the argument of a lens. */

import * as vscode from "vscode";
import { notify } from "./notices";
import type { Difference, Result, Target } from "./protocol";
import type { Server } from "./server";
import { activeFolder } from "./settings";

export interface DifferenceSubject extends Target {
  result: Result;
  difference: Difference;
}

/** A witness or a stored input. */
export interface StoredSubject extends Target {
  id: string;
}

/** The server says which it is, so that the extension needs no idea of Python's syntax. */
export async function targetAtCursor(server: Server): Promise<Target | undefined> {
  const editor = vscode.window.activeTextEditor;
  const found = editor && (await server.targetAt(editor.document.uri, editor.selection.active));
  if (!found || "error" in found) {
    void notify("news", found?.error ?? "Put the cursor in a Python function first.");
    return undefined;
  }
  return found;
}

/** Only saved code is run. Calls `act` at once if the file is saved, and otherwise offers to save it first. */
export async function onceSaved(uri: string, act: () => Promise<void>): Promise<void> {
  if (openDocument(uri)?.isDirty) {
    const text = `${vscode.workspace.asRelativePath(vscode.Uri.parse(uri))} has unsaved changes, and only saved code is run.`;
    void notify("warning", text, { "Save and Continue": async () => (await save(uri)) && act() });
  } else {
    await act();
  }
}

export async function save(uri: string): Promise<boolean> {
  return (await openDocument(uri)?.save()) ?? false;
}

function openDocument(uri: string): vscode.TextDocument | vscode.NotebookDocument | undefined {
  const wanted = vscode.Uri.parse(uri).toString();
  const documents = [...vscode.workspace.notebookDocuments, ...vscode.workspace.textDocuments];
  return documents.find((document) => document.uri.toString() === wanted);
}

/** For commands about a whole project: the file in view, or else the folder. */
export function activePlace(): string | undefined {
  const place = pythonFileInView() ?? activeFolder();
  if (!place) {
    void notify("news", "Open a Python project first.");
  }
  return place?.toString();
}

export function pythonFileInView(): vscode.Uri | undefined {
  const documents = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors].map((one) => one?.document);
  return documents.find((document) => document?.uri.scheme === "file" && document.languageId === "python")?.uri;
}

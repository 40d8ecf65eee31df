/** What a command acts on. A row of the sidebar is one of these, and so is the argument of a lens. */

import * as vscode from "vscode";
import type { Difference, Result, Target, Witness } from "./protocol";
import { activeFolder } from "./settings";

export interface DifferenceSubject extends Target {
  result: Result;
  difference: Difference;
}

export interface WitnessSubject extends Target {
  witness: Witness;
}

/** Read from the lenses, so that the extension needs no idea of Python's syntax. */
export async function targetAtCursor(): Promise<Target | undefined> {
  const editor = vscode.window.activeTextEditor;
  const lenses = editor
    ? await vscode.commands.executeCommand<vscode.CodeLens[]>("vscode.executeCodeLensProvider", editor.document.uri)
    : [];
  const nearest = lenses
    .filter((lens) => lens.command?.command === "probemark.client.show")
    .sort((one, other) => one.range.start.line - other.range.start.line)
    .findLast((lens) => editor && lens.range.start.line <= editor.selection.active.line);
  if (!nearest) {
    void vscode.window.showInformationMessage("probemark: Put the cursor in a saved Python function first.");
  }
  return nearest?.command?.arguments?.[0] as Target | undefined;
}

/** For commands about a whole project: the file in view, or else the folder. */
export function activePlace(): string | undefined {
  const place = pythonFileInView() ?? activeFolder();
  if (!place) {
    void vscode.window.showInformationMessage("probemark: Open a Python project first.");
  }
  return place?.toString();
}

export function pythonFileInView(): vscode.Uri | undefined {
  const documents = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors].map((one) => one?.document);
  return documents.find((document) => document?.uri.scheme === "file" && document.languageId === "python")?.uri;
}

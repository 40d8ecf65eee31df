/** Opens a place in a notebook. */

import * as vscode from "vscode";

export async function revealCell({ uri, cell, line }: { uri: string; cell: number; line: number }): Promise<void> {
  const notebook = await vscode.workspace.openNotebookDocument(vscode.Uri.parse(uri));
  const { document, index } = notebook.cellAt(Math.max(cell - 1, 0));
  await vscode.window.showNotebookDocument(notebook, { selections: [new vscode.NotebookRange(index, index + 1)] });
  const start = new vscode.Position(Math.max(line - 1, 0), 0);
  await vscode.commands.executeCommand("vscode.open", document.uri, { selection: new vscode.Range(start, start) });
}

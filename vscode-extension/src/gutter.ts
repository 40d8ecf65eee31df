/** Marks beside the lines that no input reached. */

import * as vscode from "vscode";
import { unreachedLines } from "./protocol";
import { settingsOf } from "./settings";
import type { Store } from "./store";

export function showGutterMarks(context: vscode.ExtensionContext, store: Store): vscode.Disposable {
  const mark = vscode.window.createTextEditorDecorationType({
    light: { gutterIconPath: context.asAbsolutePath("media/unreached-light.svg") },
    dark: { gutterIconPath: context.asAbsolutePath("media/unreached-dark.svg") },
    gutterIconSize: "contain",
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
  });
  const draw = () => {
    // Line numbers are about the saved text. In unsaved text, the editor moves the marks that it has.
    for (const editor of vscode.window.visibleTextEditors.filter(({ document }) => !document.isDirty)) {
      const { uri, lineCount } = editor.document;
      const results = settingsOf(uri).get("gutterMarks") ? store.resultsIn(uri.toString()) : [];
      const lines = results.flatMap(unreachedLines).filter((line) => line <= lineCount);
      editor.setDecorations(
        mark,
        lines.map((line) => editor.document.lineAt(line - 1).range),
      );
    }
  };
  return vscode.Disposable.from(
    mark,
    store.onDidChange(draw),
    vscode.window.onDidChangeVisibleTextEditors(draw),
    vscode.workspace.onDidChangeConfiguration(draw),
  );
}

/** The views in the activity bar, and their badge. */

import * as vscode from "vscode";
import { type FileResults, needsAnswer } from "./protocol";
import { changeRows, type Row, unverifiedRows, witnessRows } from "./rows";
import type { Store } from "./store";

export function showSidebar(store: Store): vscode.Disposable {
  const changes = treeView("probemark.changes", store, changeRows);
  return vscode.Disposable.from(
    changes,
    treeView("probemark.witnesses", store, witnessRows),
    treeView("probemark.unverified", store, unverifiedRows),
    store.onDidChange(() => {
      const value = store.results.filter(needsAnswer).length;
      changes.badge = { value, tooltip: value === 1 ? "1 target differs" : `${value} targets differ` };
      const hasWitnesses = store.files.some((file) => file.witnesses.length);
      void vscode.commands.executeCommand("setContext", "probemark.hasWitnesses", hasWitnesses);
    }),
  );
}

function treeView(id: string, store: Store, rowsOf: (files: FileResults[]) => Row[]): vscode.TreeView<Row> {
  return vscode.window.createTreeView(id, {
    treeDataProvider: {
      onDidChangeTreeData: store.onDidChange,
      getChildren: (row?: Row) => (row ? row.children : rowsOf(store.files)),
      getTreeItem: (row) => row.item,
    },
  });
}

/** The views in the activity bar, and their badge. */

import * as vscode from "vscode";
import { type FileResults, needsAnswer } from "./protocol";
import { changeRows, type Row, unverifiedRows, witnessRows } from "./rows";
import type { Store } from "./store";

export function showSidebar(store: Store): vscode.Disposable {
  const changes = treeView("probemark.changes", store, changeRows);
  const views = [
    changes,
    treeView("probemark.witnesses", store, witnessRows),
    treeView("probemark.unverified", store, unverifiedRows),
  ];
  const draw = () => {
    const value = store.results.filter(needsAnswer).length;
    changes.badge = { value, tooltip: value === 1 ? "1 change to review" : `${value} changes to review` };
    const { state, message } = store.status ?? { state: "none", message: "" };
    for (const view of views) {
      view.description = { checking: "checking…", blocked: "not checking", none: "not checking", ready: "" }[state];
    }
    changes.message = state === "blocked" ? `Nothing is being checked. ${message}` : message || undefined;
    const context = {
      checks: state,
      hasUnverified: store.results.some((result) => result.verdict === "unverified"),
      hasWitnesses: store.files.some((file) => file.witnesses.length),
    };
    for (const [name, value] of Object.entries(context)) {
      void vscode.commands.executeCommand("setContext", `probemark.${name}`, value);
    }
  };
  draw();
  return vscode.Disposable.from(...views, store.onDidChange(draw));
}

function treeView(id: string, store: Store, rowsOf: (files: FileResults[]) => Row[]): vscode.TreeView<Row> {
  return vscode.window.createTreeView(id, {
    treeDataProvider: {
      onDidChangeTreeData: store.onDidChangeFiles,
      getChildren: (row?: Row) => (row ? row.children : rowsOf(store.files)),
      getTreeItem: (row) => row.item,
    },
  });
}

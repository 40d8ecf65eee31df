/** The baseline of each folder. A choice is kept in VS Code's own storage, so that it leaves no file in the project. */

import * as vscode from "vscode";
import { settingsOf, workspaceFolders } from "./settings";

export class Baselines implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  /** A setting that is changed afterwards is the later word. */
  private readonly following = vscode.workspace.onDidChangeConfiguration(async (change) => {
    const affected = workspaceFolders().filter((folder) => change.affectsConfiguration("probemark.baseline", folder));
    await this.choose(affected, "");
  });

  constructor(private readonly storage: vscode.Memento) {}

  /** Empty for the project's own. */
  of(folder: vscode.Uri | undefined): string {
    return this.chosenFor(folder) || settingsOf(folder).get<string>("baseline", "");
  }

  chosenFor(folder: vscode.Uri | undefined): string {
    return folder ? this.storage.get(keyOf(folder), "") : "";
  }

  async choose(folders: vscode.Uri[], ref: string): Promise<void> {
    for (const folder of folders.filter((folder) => this.chosenFor(folder) !== ref)) {
      await this.storage.update(keyOf(folder), ref || undefined);
      this.changed.fire();
    }
  }

  dispose(): void {
    this.following.dispose();
    this.changed.dispose();
  }
}

function keyOf(folder: vscode.Uri): string {
  return `baseline ${(vscode.workspace.getWorkspaceFolder(folder)?.uri ?? folder).toString()}`;
}

/** The interpreters that are selected in the Python extension, when it is installed. */

import * as vscode from "vscode";

interface PythonApi {
  environments: {
    getActiveEnvironmentPath(resource?: vscode.Uri): { path: string };
    onDidChangeActiveEnvironmentPath: vscode.Event<unknown>;
  };
}

export class PythonExtension implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private api?: PythonApi;
  private subscription?: vscode.Disposable;

  constructor(private readonly log: vscode.LogOutputChannel) {}

  async connect(): Promise<void> {
    const extension = vscode.extensions.getExtension<PythonApi>("ms-python.python");
    if (this.api || !extension) {
      return;
    }
    try {
      const api = await extension.activate();
      this.subscription = api.environments.onDidChangeActiveEnvironmentPath(() => this.changed.fire());
      this.api = api;
      this.changed.fire();
    } catch (error) {
      this.log.warn("The Python extension did not start, so the server finds interpreters by itself.", error);
    }
  }

  selected(resource: vscode.Uri): string | undefined {
    const chosen = this.api?.environments.getActiveEnvironmentPath(resource).path;
    return chosen === "python" ? undefined : chosen; // Its way of saying that nothing is selected.
  }

  dispose(): void {
    this.subscription?.dispose();
    this.changed.dispose();
  }
}

import * as vscode from "vscode";
import { Baselines } from "./baselines";
import { registerCommands } from "./commands";
import { provideDocuments } from "./documents";
import { showGutterMarks } from "./gutter";
import { MODEL_SECTION } from "./model";
import { PythonExtension } from "./python";
import { Server } from "./server";
import { showSidebar } from "./sidebar";
import { showStatus } from "./status";
import { Store } from "./store";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("probemark", { log: true });
  const store = new Store();
  const python = new PythonExtension(log);
  const baselines = new Baselines(context.workspaceState);
  const server = new Server(context, python, baselines, store, log);
  context.subscriptions.push(
    log,
    store,
    python,
    baselines,
    ...registerCommands(context, server, baselines, store, log),
    showSidebar(store),
    showStatus(server, baselines, store),
    showGutterMarks(context, store),
    provideDocuments(),
    baselines.onDidChange(() => server.announceOptions()),
    python.onDidChange(() => server.announceOptions()),
    vscode.extensions.onDidChange(() => python.connect()),
    vscode.workspace.onDidChangeWorkspaceFolders(() => server.announceOptions()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    context.secrets.onDidChange(() => server.restart()),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (["probemark.serverPath", MODEL_SECTION].some((section) => change.affectsConfiguration(section))) {
        void server.restart();
      }
    }),
  );
  running = server;
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

/** One language client for the whole window. The server keeps its projects apart. */

import { homedir } from "node:os";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";
import type { Baselines } from "./baselines";
import { findServer } from "./install";
import { askEditorModel, KEY_SECRET, modelOptions } from "./model";
import {
  type Arguments,
  type Command,
  type FileResults,
  LANGUAGE_MODEL,
  MINT_PROGRESS,
  type MintProgress,
  type ProjectStatus,
  type Reply,
  RESULTS,
  STATUS,
  type Target,
  TARGET_AT,
} from "./protocol";
import type { PythonExtension } from "./python";
import { optionsOf, workspaceFolders } from "./settings";
import type { Store } from "./store";
import { messageOf, withoutLinks } from "./text";

export type State = "untrusted" | "starting" | "running" | "failed";

export class Server {
  state: State = "starting";
  /** Takes the commands that VS Code itself sends to the server, such as those of the light bulb. */
  onCommand?: lsp.Middleware["executeCommand"];
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeState = this.changed.event;
  private readonly minting = new vscode.EventEmitter<MintProgress>();
  readonly onMintProgress = this.minting.event;
  private client?: lsp.LanguageClient;
  private lastRestart = Promise.resolve();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly python: PythonExtension,
    private readonly baselines: Baselines,
    private readonly store: Store,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** Restarts wait for each other: two clients would both register the server's commands. */
  restart(): Promise<void> {
    this.lastRestart = this.lastRestart
      .then(() => this.stop())
      .then(() => this.start())
      .catch((error: unknown) => void this.fail(error));
    return this.lastRestart;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error: unknown) => this.log.warn("The server did not stop cleanly.", error));
    this.store.clear();
  }

  /** The server answers by asking for each project's options again. */
  async announceOptions(): Promise<void> {
    if (this.client?.isRunning()) {
      await this.client.sendNotification(lsp.DidChangeConfigurationNotification.type, { settings: null });
    }
  }

  async execute(command: Command, argument: Arguments): Promise<Reply> {
    await this.lastRestart;
    if (!this.client?.isRunning()) {
      return { error: "The server is not running." };
    }
    try {
      const params = { command: `probemark.${command}`, arguments: [argument] };
      return ((await this.client.sendRequest(lsp.ExecuteCommandRequest.type, params)) as Reply | null) ?? {};
    } catch (error) {
      return { error: messageOf(error) };
    }
  }

  /** The function or class around a position, in the text as it is now. */
  async targetAt(document: vscode.Uri, position: vscode.Position): Promise<Target | { error: string }> {
    const params = { textDocument: { uri: document.toString() }, position: { line: position.line, character: 0 } };
    return (await this.client?.sendRequest(TARGET_AT, params)) ?? { error: "The server is not running." };
  }

  private async start(): Promise<void> {
    // Even reading a repository through git can run programs that the repository names.
    if (!vscode.workspace.isTrusted) {
      this.enter("untrusted");
      return;
    }
    this.enter("starting");
    await this.python.connect();
    const pythons = workspaceFolders().flatMap((folder) => this.python.selected(folder) ?? []);
    const command = await findServer(this.context, pythons);
    this.log.info(`Starting ${command}`);
    const key = await this.context.secrets.get(KEY_SECRET);
    const env = { ...process.env, ...(key ? { PROBEMARK_API_KEY: key } : {}) };
    const launch = { command, args: ["lsp"], options: { cwd: homedir(), env } };
    const client = new lsp.LanguageClient("probemark", "probemark", launch, this.clientOptions());
    client.onNotification(RESULTS, (file: FileResults) => this.store.update(file));
    client.onNotification(STATUS, (status: ProjectStatus) => this.store.updateStatus(status));
    client.onNotification(MINT_PROGRESS, (progress: MintProgress) => this.minting.fire(progress));
    client.onRequest(LANGUAGE_MODEL, askEditorModel);
    client.onDidChangeState(({ newState }) => {
      if (this.client === client) {
        this.follow(newState);
      }
    });
    this.client = client;
    await client.start().catch((cause: unknown) => {
      throw new Error(`${command} did not start as a language server.`, { cause });
    });
  }

  private clientOptions(): lsp.LanguageClientOptions {
    return {
      documentSelector: [
        { scheme: "file", language: "python" },
        { scheme: "vscode-notebook-cell", language: "python" },
        { scheme: "file", pattern: "**/*.toml" }, // Policies. VS Code itself has no language for TOML.
      ],
      outputChannel: this.log,
      revealOutputChannelOn: lsp.RevealOutputChannelOn.Never,
      // The other options go by project. Given here, one folder's would be every folder's, and could not be cleared.
      initializationOptions: {
        trusted: vscode.workspace.isTrusted,
        results: true,
        status: true,
        inputPrompt: true,
        languageModel: true,
        model: modelOptions(),
      },
      middleware: {
        // A hover would list the callers' notes above the table of differences. The sidebar has the callers.
        handleDiagnostics: (uri, diagnostics, next) => {
          diagnostics.forEach((diagnostic) => delete diagnostic.relatedInformation);
          next(uri, diagnostics);
        },
        executeCommand: (command, args, next): unknown =>
          this.onCommand ? this.onCommand(command, args, next) : next(command, args),
        workspace: {
          configuration: ({ items }) =>
            items.map(({ scopeUri }) =>
              scopeUri ? optionsOf(vscode.Uri.parse(scopeUri), this.python, this.baselines) : null,
            ),
        },
      },
    };
  }

  /** The client library restarts a crashed server by itself, a few times. */
  private follow(state: lsp.State): void {
    if (state === lsp.State.Running) {
      this.enter("running");
    } else {
      this.store.clear();
      this.enter(state === lsp.State.Starting ? "starting" : "failed");
    }
  }

  private enter(state: State): void {
    this.state = state;
    void vscode.commands.executeCommand("setContext", "probemark.state", state);
    this.changed.fire();
  }

  private async fail(error: unknown): Promise<void> {
    this.enter("failed");
    this.log.error(messageOf(error), error instanceof Error && error.cause ? messageOf(error.cause) : "");
    const text = withoutLinks(`probemark: ${messageOf(error)}`);
    const choice = await vscode.window.showErrorMessage(text, "Show the Log", "Open Settings");
    if (choice === "Show the Log") {
      this.log.show();
    } else if (choice) {
      await vscode.commands.executeCommand("workbench.action.openSettings", "probemark.serverPath");
    }
  }
}

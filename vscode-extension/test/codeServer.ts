/** code-server and Chromium, with everything that they write kept in one scratch folder. */

import { createVSIX } from "@vscode/vsce";
import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { type Browser, chromium } from "playwright-core";
import { findOnPath } from "../src/programs";
import { writeJson } from "./projects";
import { disappears, eventually, PATIENCE_MS, Workbench } from "./workbench";

const INSTALLATION = path.resolve("../.tools/code-server");
const NODE = path.join(INSTALLATION, "bin/node"); // Its launcher would take whichever Node is on PATH.
const QUIET_EDITOR = {
  "files.autoSave": "off",
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "chat.disableAIFeatures": true,
  "git.enabled": false,
  "editor.minimap.enabled": false,
  "editor.cursorBlinking": "solid", // Without a GPU, whatever moves costs a share of a core.
  "workbench.reduceMotion": "on",
  "editor.autoClosingBrackets": "never",
  "editor.quickSuggestions": { other: "off" },
  "security.workspace.trust.startupPrompt": "never",
  "window.title": "${rootName}",
  "window.autoDetectColorScheme": true,
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
};
const OFFLINE_BROWSER = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

export class CodeServer {
  readonly scratch = realpathSync(mkdtempSync(path.join(tmpdir(), "probemark-vscode-")));
  readonly userData = path.join(this.scratch, "user-data");
  private process?: ChildProcess;
  private browser?: Browser;
  private address = "";

  async start(): Promise<void> {
    const executablePath = await findOnPath("chromium");
    assert.ok(executablePath && existsSync(NODE), "chromium or code-server is missing; .ci/vscode installs them.");
    mkdirSync(path.join(this.scratch, "home"));
    writeJson(path.join(this.userData, "User/settings.json"), QUIET_EDITOR);
    this.install(["probemark.vsix"]);
    const args = this.arguments("--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-proxy");
    const child = spawn(NODE, args, { env: this.environment(), detached: true, stdio: ["ignore", "pipe", "ignore"] });
    this.process = child;
    for await (const line of createInterface(child.stdout)) {
      this.address = /listening on (http:\/\/[\d.:]+)/.exec(line)?.[1] ?? "";
      if (this.address) {
        break;
      }
    }
    assert.ok(this.address, "code-server ended before it listened.");
    child.stdout.resume();
    this.browser = await chromium.launch({ executablePath, args: OFFLINE_BROWSER });
  }

  async installStandIns(...names: string[]): Promise<void> {
    const packageOf = (name: string) => path.join(this.scratch, `${name}.vsix`);
    for (const name of names) {
      const options = { dependencies: false, allowMissingRepository: true, skipLicense: true };
      await createVSIX({ cwd: path.resolve("test/stand-ins", name), packagePath: packageOf(name), ...options });
    }
    this.install(names.map(packageOf));
  }

  setServerPath(program: string): void {
    this.configure({ "probemark.serverPath": program });
  }

  /** Settings of machine scope. */
  configure(settings: Record<string, unknown>): void {
    writeJson(path.join(this.userData, "Machine/settings.json"), settings);
  }

  async open(kind: "folder" | "workspace", place: string, file: string): Promise<Workbench> {
    assert.ok(this.browser);
    const page = await this.browser.newPage({ viewport: { width: 1200, height: 680 }, colorScheme: "dark" });
    page.setDefaultTimeout(PATIENCE_MS);
    const payload = JSON.stringify([["openFile", `vscode-remote://${new URL(this.address).host}${file}`]]);
    await page.goto(`${this.address}/?${new URLSearchParams({ [kind]: place, payload }).toString()}`);
    return new Workbench(page);
  }

  /** Returns once the extension has started its server again. */
  async restartedBy(ui: Workbench, act: () => unknown): Promise<void> {
    const starts = () => this.extensionLog().split("Starting ").length;
    const before = starts();
    await act();
    await eventually(() => assert.ok(starts() > before));
    await disappears(ui.status("").locator(".codicon-loading"));
  }

  extensionLog(): string {
    const folder = path.join(this.userData, "logs");
    const logs = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) =>
      file.endsWith("probemark.log"),
    );
    return logs.map((file) => readFileSync(path.join(folder, file), "utf8")).join("\n");
  }

  async stop(): Promise<void> {
    await this.browser?.close();
    if (this.process?.pid && this.process.exitCode === null) {
      const ended = once(this.process, "exit");
      process.kill(-this.process.pid, "SIGTERM");
      await ended;
    }
    rmSync(this.scratch, { recursive: true, force: true, maxRetries: 10 });
  }

  private install(packages: string[]): void {
    const args = this.arguments(...packages.flatMap((file) => ["--install-extension", path.resolve(file)]));
    execFileSync(NODE, args, { env: this.environment(), stdio: "pipe" });
  }

  private arguments(...more: string[]): string[] {
    const entry = path.join(INSTALLATION, "share/code-server/out/node/entry.js");
    const folders = ["--user-data-dir", this.userData, "--extensions-dir", path.join(this.scratch, "extensions")];
    return [entry, "--disable-telemetry", "--disable-update-check", ...folders, ...more];
  }

  /** Without a `probemark` on PATH, and with the real Python first: a version manager's shim needs the real home. */
  environment(): NodeJS.ProcessEnv {
    const python = execFileSync("python3", ["-c", "import sys; print(sys._base_executable)"], { encoding: "utf8" });
    const folders = [path.dirname(python.trim()), ...(process.env.PATH ?? "").split(path.delimiter)];
    const usersOwn = /^(XDG_\w+_HOME|VIRTUAL_ENV|VSCODE_|ANTHROPIC_|PROBEMARK_(MODEL|API_KEY))/;
    const inherited = Object.entries(process.env).filter(([name]) => !usersOwn.test(name));
    return {
      ...Object.fromEntries(inherited),
      PATH: folders.filter((folder) => !existsSync(path.join(folder, "probemark"))).join(path.delimiter),
      HOME: path.join(this.scratch, "home"),
      EXTENSIONS_GALLERY: "{}",
    };
  }
}

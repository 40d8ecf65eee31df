/** The status bar item: the gravest verdict, and the baseline that it is measured against. */

import * as vscode from "vscode";
import { GRAVEST_FIRST, verdictIcon } from "./looks";
import type { Server } from "./server";
import { activeFolder, settingsOf } from "./settings";
import type { Store } from "./store";
import { withoutIcons } from "./text";

const NOT_RUNNING = {
  untrusted: ["$(shield) probemark: off", "Trust the workspace to check edits", "workbench.trust.manage"],
  starting: ["$(loading~spin) probemark", "Starting the server", "probemark.client.showLog"],
  failed: ["$(error) probemark: not running", "Show the log", "probemark.client.showLog"],
} as const;

export function showStatus(server: Server, store: Store): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  item.name = "probemark";
  const draw = () => {
    [item.text, item.tooltip, item.command] = server.state === "running" ? summary(store) : NOT_RUNNING[server.state];
    const isAlarming = store.results.some((result) => result.verdict === "violated");
    item.backgroundColor = isAlarming ? new vscode.ThemeColor("statusBarItem.errorBackground") : undefined;
  };
  draw();
  item.show();
  return vscode.Disposable.from(
    item,
    server.onDidChangeState(draw),
    store.onDidChange(draw),
    vscode.window.onDidChangeActiveTextEditor(draw),
    vscode.workspace.onDidChangeConfiguration(draw),
  );
}

function summary(store: Store): [text: string, tooltip: string, command: string] {
  const verdicts = store.results.map((result) => result.verdict);
  const present = GRAVEST_FIRST.filter((verdict) => verdicts.includes(verdict));
  const counts = present.map((verdict) => `${verdicts.filter((each) => each === verdict).length} ${verdict}`);
  const icon = present[0] ? verdictIcon(present[0]).id : "git-compare";
  const baseline = settingsOf(activeFolder()).get<string>("baseline", "");
  const text = `$(${icon}) probemark${counts[0] ? `: ${counts[0]}` : ""}`;
  const against = baseline || "the project's baseline (HEAD, unless it names another)";
  return [
    baseline ? `${text} · since ${withoutIcons(baseline)}` : text,
    withoutIcons(`${counts.join(", ") || "Nothing to report"} since ${against}. Click to switch the baseline.`),
    "probemark.client.switchBaseline",
  ];
}

/** The status bar item: the gravest verdict, and the baseline that it is measured against. */

import * as vscode from "vscode";
import type { Baselines } from "./baselines";
import { counted, GRAVEST_FIRST, verdictIcon } from "./looks";
import { notify, running } from "./notices";
import type { Server } from "./server";
import { activeFolder } from "./settings";
import type { Store } from "./store";
import { withoutIcons } from "./text";

const NOT_RUNNING = {
  untrusted: ["$(shield) probemark: off", "Trust the workspace to check edits", "workbench.trust.manage"],
  starting: ["$(loading~spin) probemark", "Starting the server", "probemark.client.showLog"],
  failed: ["$(error) probemark: not running", "Show the log", "probemark.client.showLog"],
} as const;

export function showStatus(server: Server, baselines: Baselines, store: Store): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  item.name = "probemark";
  const draw = () => {
    [item.text, item.tooltip, item.command] =
      server.state === "running" ? summary(store, baselines) : NOT_RUNNING[server.state];
    const isAlarming = store.results.some((result) => result.verdict === "violated");
    item.backgroundColor = isAlarming ? new vscode.ThemeColor("statusBarItem.errorBackground") : undefined;
  };
  let warned = "";
  const warnOnce = () => {
    const problem = store.status?.state === "blocked" ? store.status.message : "";
    if (problem && problem !== warned) {
      const buttons = /commit|baseline/.test(problem)
        ? { "Switch Baseline": running("probemark.client.switchBaseline") }
        : undefined;
      void notify("warning", `probemark is not checking anything. ${problem}`, buttons);
    }
    warned = problem;
  };
  draw();
  item.show();
  return vscode.Disposable.from(
    item,
    server.onDidChangeState(draw),
    store.onDidChange(draw),
    store.onDidChange(warnOnce),
    baselines.onDidChange(draw),
    vscode.window.onDidChangeActiveTextEditor(draw),
    vscode.workspace.onDidChangeConfiguration(draw),
  );
}

function summary(store: Store, baselines: Baselines): [text: string, tooltip: string, command: string] {
  const { status } = store;
  if (!status || status.state === "blocked") {
    const cause = status?.message ?? "Open a Python file to have its edits checked.";
    return [
      `$(${status ? "warning" : "circle-slash"}) probemark: not checking`,
      withoutIcons(cause),
      "workbench.view.extension.probemark",
    ];
  }
  const verdicts = store.results.map((result) => result.verdict);
  const present = GRAVEST_FIRST.filter((verdict) => verdicts.includes(verdict));
  const counts = present.map((verdict) => counted(verdict, verdicts.filter((each) => each === verdict).length));
  const isChecking = status.state === "checking";
  const icon = isChecking ? "sync" : present[0] ? verdictIcon(present[0]).id : "git-compare";
  const baseline = baselines.of(activeFolder());
  const text = `$(${icon}) probemark${counts[0] ? `: ${counts.slice(0, 2).join(", ")}${counts.length > 2 ? ", …" : ""}` : ""}`;
  const against = baseline || "the project's baseline (HEAD, unless it names another)";
  return [
    baseline ? `${text} · since ${withoutIcons(baseline)}` : text,
    withoutIcons(
      `${counts.join(", ") || (isChecking ? "Checking the edits" : "Nothing to report")} since ${against}. Click to switch the baseline.`,
    ),
    "probemark.client.switchBaseline",
  ];
}

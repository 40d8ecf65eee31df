/** How verdicts and witnesses are worded and drawn, wherever they appear. */

import * as vscode from "vscode";
import type { Result, Verdict, Witness } from "./protocol";

/** The gravest first. */
const LOOKS: Record<Verdict, [icon: string, color: string]> = {
  violated: ["error", "problemsErrorIcon.foreground"],
  signature: ["warning", "problemsWarningIcon.foreground"],
  changed: ["diff-modified", "problemsInfoIcon.foreground"],
  unverified: ["question", "descriptionForeground"],
  removed: ["diff-removed", "descriptionForeground"],
  added: ["diff-added", "descriptionForeground"],
  same: ["pass", "testing.iconPassed"],
};

export const GRAVEST_FIRST = Object.keys(LOOKS) as Verdict[];

export function verdictIcon(verdict: Verdict): vscode.ThemeIcon {
  const [icon, color] = LOOKS[verdict];
  return new vscode.ThemeIcon(icon, new vscode.ThemeColor(color));
}

export function verdictText({ verdict, reason, cause, message }: Result): string {
  const text = verdict === "same" ? message : verdict === "unverified" ? (reason ?? verdict) : verdict;
  return cause && verdict !== "same" ? `${text} through ${cause.target}` : text;
}

export function witnessIcon({ holds }: Witness): vscode.ThemeIcon {
  return holds === null ? new vscode.ThemeIcon("circle-large-outline") : verdictIcon(holds ? "same" : "violated");
}

export function witnessState({ holds }: Witness): string {
  return holds === null ? "not run yet" : holds ? "holds" : "violated";
}

/** What the first of a difference's two results is. */
export function oldSideName(result: Result): string {
  return result.verdict === "violated" ? "expected" : "before";
}

export function newSideName(result: Result): string {
  return result.verdict === "violated" ? "got" : "after";
}

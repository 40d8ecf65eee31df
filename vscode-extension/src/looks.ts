/** How verdicts and witnesses are worded and drawn, wherever they appear. */

import * as vscode from "vscode";
import { type Difference, type Result, type Verdict, WHOLE_MODULE, type Witness } from "./protocol";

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

export function nameOf({ target }: Result): string {
  return target === WHOLE_MODULE ? "the whole file" : target.replace(/^cell_(?=\d+$)/, "cell ");
}

/** Such as "2 changed". */
export function counted(verdict: Verdict, count: number): string {
  const words: Partial<Record<Verdict, string>> = {
    signature: count === 1 ? "edit breaks old calls" : "edits break old calls",
    violated: count === 1 ? "function violates a witness" : "functions violate witnesses",
    added: "new",
  };
  return `${count} ${words[verdict] ?? verdict}`;
}

/** The two results, cut down to what differs if they are long. */
export function briefly(difference: Difference): [old: string, new: string] {
  return difference.brief ?? [difference.old, difference.new];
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

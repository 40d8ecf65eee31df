/** The two results of an input in a diff editor. */

import * as vscode from "vscode";
import { documentOf } from "./documents";
import { laidOut } from "./layout";
import { newSideName, oldSideName } from "./looks";
import type { DifferenceSubject } from "./subjects";
import { inputSummary } from "./text";

export async function compare({ result, difference }: DifferenceSubject): Promise<void> {
  const names = [oldSideName(result), newSideName(result)];
  const sides = laidOut([difference.old, difference.new]).map((text, index) => documentOf(names[index] ?? "", text));
  await vscode.commands.executeCommand("vscode.diff", ...sides, `${inputSummary(difference)}: ${names.join(" ↔ ")}`);
}

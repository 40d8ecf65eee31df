/** The two results of an input in a diff editor. */

import * as vscode from "vscode";
import { laidOut } from "./layout";
import { newSideName, oldSideName } from "./looks";
import type { DifferenceSubject } from "./subjects";
import { inputSummary } from "./text";

const SCHEME = "probemark-result";

/** The text travels in the URI, so nothing has to be kept or cleaned up. */
export function provideResultDocuments(): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => uri.query,
  });
}

export async function compare({ result, difference }: DifferenceSubject): Promise<void> {
  const names = [oldSideName(result), newSideName(result)];
  const sides = laidOut([difference.old, difference.new]).map((text, index) =>
    vscode.Uri.from({ scheme: SCHEME, path: `/${names[index] ?? ""}`, query: `${text}\n` }),
  );
  await vscode.commands.executeCommand("vscode.diff", ...sides, `${inputSummary(difference)}: ${names.join(" ↔ ")}`);
}

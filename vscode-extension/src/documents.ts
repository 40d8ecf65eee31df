/** Read-only documents. The text travels in the URI, so nothing has to be kept or cleaned up. */

import * as vscode from "vscode";
import { notify } from "./notices";
import type { Target } from "./protocol";
import type { Server } from "./server";

const SCHEME = "probemark-result";
/** A language of its own, for which lines wrap. */
const REPORT = "probemark-report";

export function provideDocuments(): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => uri.query,
  });
}

export function documentOf(name: string, text: string): vscode.Uri {
  return vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query: `${text}\n` });
}

export async function showReport(name: string, report: string): Promise<void> {
  const document = await asLanguage(documentOf(name, report.trimEnd()), REPORT);
  await vscode.window.showTextDocument(document, { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true });
}

/** A function that is gone has no line to open, so this shows what the baseline had. */
export async function showRemoved(server: Server, { uri, target }: Target): Promise<void> {
  const { text, error } = await server.execute("baselineText", { uri, target });
  if (text) {
    await vscode.window.showTextDocument(await asLanguage(documentOf(`${target} in the baseline`, text), "python"));
  } else {
    void notify("error", error ?? `The baseline has no ${target}.`);
  }
}

async function asLanguage(uri: vscode.Uri, language: string): Promise<vscode.TextDocument> {
  return vscode.languages.setTextDocumentLanguage(await vscode.workspace.openTextDocument(uri), language);
}

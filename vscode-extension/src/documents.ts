/** Read-only documents. The text travels in the URI, so nothing has to be kept or cleaned up. */

import * as vscode from "vscode";

const SCHEME = "probemark-result";

export function provideDocuments(): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => uri.query,
  });
}

export function documentOf(name: string, text: string): vscode.Uri {
  return vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query: `${text}\n` });
}

export async function showReport(name: string, report: string): Promise<void> {
  await vscode.window.showTextDocument(documentOf(name, report.trimEnd()), {
    viewColumn: vscode.ViewColumn.Beside,
    preserveFocus: true,
  });
}

/** The server's latest word on each file. Everything on screen is drawn from here. */

import * as vscode from "vscode";
import type { FileResults, Result, Target, Witness } from "./protocol";

export class Store implements vscode.Disposable {
  private readonly byUri = new Map<string, FileResults>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  get files(): FileResults[] {
    return [...this.byUri.values()].sort((one, other) => one.uri.localeCompare(other.uri));
  }

  get results(): Result[] {
    return this.files.flatMap((file) => file.results);
  }

  get isChecking(): boolean {
    return this.files.some((file) => !file.settled);
  }

  resultsIn(uri: string): Result[] {
    return this.byUri.get(canonical(uri))?.results ?? [];
  }

  resultOf({ uri, target }: Target): Result | undefined {
    return this.resultsIn(uri).find((result) => result.target === target);
  }

  witnessesOf({ uri, target }: Target): Witness[] {
    return this.byUri.get(canonical(uri))?.witnesses?.filter((witness) => witness.target === target) ?? [];
  }

  update(file: FileResults): void {
    const uri = canonical(file.uri);
    this.byUri.set(uri, { ...file, uri });
    this.changed.fire();
  }

  clear(): void {
    this.byUri.clear();
    this.changed.fire();
  }

  dispose(): void {
    this.changed.dispose();
  }
}

/** The server and VS Code escape different characters. */
function canonical(uri: string): string {
  return vscode.Uri.parse(uri).toString();
}

/** The server's latest word on each file. Everything on screen is drawn from here. */

import * as vscode from "vscode";
import type { FileResults, Result, Target, Witness } from "./protocol";

export class Store implements vscode.Disposable {
  private readonly byUri = new Map<string, FileResults>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  get files(): FileResults[] {
    return [...this.byUri.values()]
      .filter((file) => file.results.length || file.witnesses.length)
      .sort((one, other) => one.uri.localeCompare(other.uri));
  }

  get results(): Result[] {
    return this.files.flatMap((file) => file.results);
  }

  resultsIn(uri: string): Result[] {
    return this.file(uri)?.results ?? [];
  }

  resultOf({ uri, target }: Target): Result | undefined {
    return this.resultsIn(uri).find((result) => result.target === target);
  }

  witnessesOf({ uri, target }: Target): Witness[] {
    return this.file(uri)?.witnesses.filter((witness) => witness.target === target) ?? [];
  }

  update(file: FileResults): void {
    this.byUri.set(file.uri, file);
    this.changed.fire();
  }

  clear(): void {
    this.byUri.clear();
    this.changed.fire();
  }

  dispose(): void {
    this.changed.dispose();
  }

  /** The server and VS Code escape different characters in a URI. */
  private file(uri: string): FileResults | undefined {
    const wanted = vscode.Uri.parse(uri).path;
    return this.files.find((file) => vscode.Uri.parse(file.uri).path === wanted);
  }
}

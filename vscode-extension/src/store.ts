/** The server's latest word on each file. Everything on screen is drawn from here. */

import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import type { FileResults, ProjectStatus, Result, Target, Witness } from "./protocol";

export class Store implements vscode.Disposable {
  private readonly byUri = new Map<string, FileResults>();
  private readonly projects = new Map<string, ProjectStatus>();
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly filesChanged = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  /** Fires only for news. A tree that is being redrawn swallows clicks, so it must not follow each status. */
  readonly onDidChangeFiles = this.filesChanged.event;

  get files(): FileResults[] {
    return [...this.byUri.values()]
      .filter((file) =>
        [file.results, file.witnesses, file.inputs, file.crashes, file.accepted].some((all) => all.length),
      )
      .sort((one, other) => one.uri.localeCompare(other.uri));
  }

  get results(): Result[] {
    return this.files.flatMap((file) => file.results);
  }

  /** That of the project which is furthest from an answer. Undefined while the server follows none. */
  get status(): ProjectStatus | undefined {
    const rank = ({ state }: ProjectStatus) => ["blocked", "checking", "ready"].indexOf(state);
    return [...this.projects.values()].sort((one, other) => rank(one) - rank(other))[0];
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

  isAccepted(uri: string): boolean {
    return Boolean(this.file(uri)?.accepted.length);
  }

  update(file: FileResults): void {
    // A server of an earlier release sends fewer lists.
    const lists: Partial<FileResults> = { inputs: [], crashes: [], accepted: [] };
    const latest = { ...lists, ...file, results: file.results.filter((result) => !result.follows_change) };
    if (!isDeepStrictEqual(latest, this.byUri.get(file.uri))) {
      this.byUri.set(file.uri, latest);
      this.filesChanged.fire();
    }
    this.changed.fire();
  }

  updateStatus(status: ProjectStatus): void {
    this.projects.set(status.uri, status);
    this.changed.fire();
  }

  clear(): void {
    this.byUri.clear();
    this.projects.clear();
    this.filesChanged.fire();
    this.changed.fire();
  }

  dispose(): void {
    this.changed.dispose();
    this.filesChanged.dispose();
  }

  /** The server and VS Code escape different characters in a URI. */
  private file(uri: string): FileResults | undefined {
    const wanted = vscode.Uri.parse(uri).path;
    return this.files.find((file) => vscode.Uri.parse(file.uri).path === wanted);
  }
}

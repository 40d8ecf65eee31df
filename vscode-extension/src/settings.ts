/** The options of each project. A project is a git repository, and so can span several workspace folders. */

import * as vscode from "vscode";
import type { Baselines } from "./baselines";
import type { PythonExtension } from "./python";

export interface Options {
  python?: string;
  baseline?: string;
  budget?: number;
}

export function workspaceFolders(): vscode.Uri[] {
  return (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri);
}

export function activeFolder(): vscode.Uri | undefined {
  const file = vscode.window.activeTextEditor?.document.uri;
  return (file && vscode.workspace.getWorkspaceFolder(file)?.uri) ?? workspaceFolders()[0];
}

export function settingsOf(resource: vscode.Uri | undefined): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration("probemark", resource);
}

export function optionsOf(project: vscode.Uri, python: PythonExtension, baselines: Baselines): Options {
  const inside = workspaceFolders().filter((folder) => `${folder.path}/`.startsWith(`${project.path}/`));
  const folders = inside.length ? inside : [project];
  const interpreters = new Set(folders.map((folder) => interpreterOf(folder, python)));
  return {
    // When its folders disagree, the server finds the environment nearest to each file.
    python: interpreters.size === 1 ? [...interpreters][0] : undefined,
    baseline: folders.map((folder) => baselines.of(folder)).find(Boolean),
    budget: folders.map((folder) => settingsOf(folder).get<number>("budget")).find(Boolean),
  };
}

function interpreterOf(resource: vscode.Uri, python: PythonExtension): string | undefined {
  const folder = vscode.workspace.getWorkspaceFolder(resource)?.uri ?? resource;
  const configured = settingsOf(resource).get<string>("python", "");
  return configured.replaceAll("${workspaceFolder}", () => folder.fsPath) || python.selected(resource);
}

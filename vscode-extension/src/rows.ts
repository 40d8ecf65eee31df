/** The rows of the sidebar's three trees. */

import path from "node:path";
import * as vscode from "vscode";
import { GRAVEST_FIRST, newSideName, oldSideName, verdictIcon, verdictText, witnessIcon, witnessState } from "./looks";
import {
  type FileResults,
  type Input,
  isAcceptable,
  isCell,
  isEditedInItsFile,
  type Place,
  type Result,
  unreachedLines,
  WHOLE_MODULE,
  type Witness,
} from "./protocol";
import type { DifferenceSubject } from "./subjects";
import { tablesTooltip } from "./tables";
import { codeBlock, inputSummary, oneLine, wrapped } from "./text";

/** VS Code hands a row to its menu commands, so a row carries the fields of its subject. */
export interface Row {
  item: vscode.TreeItem;
  children?: Row[];
}

const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

export function changeRows(files: FileResults[]): Row[] {
  return byFile(files, ({ uri, results }) =>
    results
      .filter((result) => result.verdict !== "unverified")
      .sort((one, other) => rank(one) - rank(other) || (one.cell ?? 0) - (other.cell ?? 0) || one.line - other.line)
      .map((result) => targetRow(uri, result)),
  );
}

export function unverifiedRows(files: FileResults[]): Row[] {
  return byFile(files, ({ uri, results }) =>
    results.filter((result) => result.verdict === "unverified").map((result) => targetRow(uri, result)),
  );
}

export function witnessRows(files: FileResults[]): Row[] {
  return byFile(files, ({ uri, witnesses }) => witnesses.map((witness) => witnessRow(uri, witness)));
}

/** Within a verdict, edited code comes before its callers. */
function rank(result: Result): number {
  return 2 * GRAVEST_FIRST.indexOf(result.verdict) + (result.cause ? 1 : 0);
}

function byFile(files: FileResults[], rowsOf: (file: FileResults) => Row[]): Row[] {
  const hasOwnEdit = (file: FileResults) => Number(file.results.some(isEditedInItsFile));
  return files
    .toSorted((one, other) => hasOwnEdit(other) - hasOwnEdit(one))
    .flatMap((file) => {
      const [uri, children] = [vscode.Uri.parse(file.uri), rowsOf(file)];
      const folder = path.dirname(vscode.workspace.asRelativePath(uri));
      const item = {
        id: file.uri,
        resourceUri: uri,
        iconPath: vscode.ThemeIcon.File,
        description: folder === "." ? undefined : folder,
        collapsibleState: Expanded,
        contextValue: file.results.some(isAcceptable) ? "acceptable" : undefined,
      };
      return children.length ? [{ uri: file.uri, item, children }] : [];
    });
}

function targetRow(uri: string, result: Result): Row {
  const subject = { uri, target: result.target };
  const children = result.differences.map((difference, index) =>
    differenceRow({ ...subject, result, difference }, index),
  );
  if (!children.length && ["unverified", "signature", "violated"].includes(result.verdict)) {
    const command = goTo(uri, { ...result, line: result.unreached_lines[0] ?? result.line });
    children.push(...wrapped(result.message).map((label) => ({ item: { label, tooltip: result.message, command } })));
  }
  const abilities = [
    result.target !== WHOLE_MODULE && !isCell(result) && result.verdict !== "removed" && "target",
    unreachedLines(result).length > 0 && "reachable",
    result.verdict === "violated" && "repairable",
    ["same", "unverified"].includes(result.verdict) && result.target !== WHOLE_MODULE && "provable",
  ];
  const item = {
    id: JSON.stringify([uri, result.target, result.verdict, Boolean(result.cause)]),
    label: result.target,
    description: verdictText(result),
    tooltip: result.message,
    iconPath: verdictIcon(result.verdict),
    contextValue: abilities.filter(Boolean).join(" "),
    collapsibleState: children.length ? (result.cause ? Collapsed : Expanded) : undefined,
    command: goTo(uri, result),
  };
  return { ...subject, item, children };
}

function differenceRow(subject: DifferenceSubject, index: number): Row {
  const { uri, result, difference } = subject;
  const side = (name: string, text: string, icon: string, color: string): Row => ({
    item: {
      label: oneLine(text),
      description: name,
      tooltip: new vscode.MarkdownString(codeBlock(text)),
      iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor(color)),
      command: { title: "Compare", command: "probemark.client.compare", arguments: [subject] },
    },
  });
  const remarks = [difference.witnessed && "witnessed", difference.aspect !== "value" && difference.aspect];
  const abilities = [
    "difference",
    !difference.witnessed && "unwitnessed",
    result.verdict !== "violated" && "changedInput",
  ].filter((ability) => ability === "difference" || !isCell(result));
  const item = {
    id: JSON.stringify([uri, result.target, result.verdict, index, difference.setup, difference.call]),
    label: inputSummary(difference),
    description: remarks.filter(Boolean).join(", "),
    tooltip: difference.tables ? tablesTooltip(inputSummary(difference), difference.tables) : inputTooltip(difference),
    iconPath: difference.witnessed ? verdictIcon("same") : new vscode.ThemeIcon("symbol-method"),
    contextValue: abilities.filter(Boolean).join(" "),
    collapsibleState: index === 0 ? Expanded : Collapsed,
    command: goTo(uri, result),
  };
  const [before, after] = [oldSideName(result), newSideName(result)];
  const children =
    result.verdict === "violated"
      ? [side(before, difference.old, "check", "charts.green"), side(after, difference.new, "close", "charts.red")]
      : [side(before, difference.old, "remove", "charts.red"), side(after, difference.new, "add", "charts.green")];
  return { ...subject, item, children };
}

function witnessRow(uri: string, witness: Witness): Row {
  const subject = { uri, target: witness.target, witness };
  const [label, state] = [inputSummary(witness), witnessState(witness)];
  const item = {
    label,
    description: `→ ${oneLine(witness.expected)}`,
    tooltip: inputTooltip(witness)
      .appendText(`Expected (${state}):`)
      .appendMarkdown(codeBlock(witness.expected))
      .appendText(witness.note ?? ""),
    accessibilityInformation: { label: `${label}, expected ${witness.expected}, ${state}` },
    iconPath: witnessIcon(witness),
    contextValue: "witness",
    command: goTo(uri, witness),
  };
  return { ...subject, item };
}

function inputTooltip({ setup, call }: Input): vscode.MarkdownString {
  return new vscode.MarkdownString(codeBlock(`${setup}\n${call}`.trim()));
}

function goTo(uri: string, { line, cell }: Place): vscode.Command {
  if (cell) {
    return { title: "Open", command: "probemark.client.revealCell", arguments: [{ uri, cell, line }] };
  }
  const start = new vscode.Position(Math.max(line - 1, 0), 0);
  const options = { selection: new vscode.Range(start, start) };
  return { title: "Open", command: "vscode.open", arguments: [vscode.Uri.parse(uri), options] };
}

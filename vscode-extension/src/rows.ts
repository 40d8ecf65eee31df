/** The rows of the sidebar's three trees. */

import path from "node:path";
import * as vscode from "vscode";
import {
  briefly,
  GRAVEST_FIRST,
  nameOf,
  newSideName,
  oldSideName,
  verdictIcon,
  witnessIcon,
  witnessState,
} from "./looks";
import {
  canReachMore,
  type Crash,
  type FileResults,
  type Input,
  isAcceptable,
  isCell,
  isEditedInItsFile,
  type Place,
  type Result,
  type StoredInput,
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
const CRASH_ICON = new vscode.ThemeIcon("warning", new vscode.ThemeColor("problemsWarningIcon.foreground"));

export function changeRows(files: FileResults[]): Row[] {
  return byFile(files, ({ uri, results, crashes, accepted }) => {
    const decided = results
      .filter((result) => result.verdict !== "unverified")
      .sort((one, other) => rank(one) - rank(other) || (one.cell ?? 0) - (other.cell ?? 0) || one.line - other.line);
    const others = new Set(
      crashes.map(({ target }) => target).filter((name) => !decided.some(({ target }) => target === name)),
    );
    const crashesOf = (name: string) => crashes.filter(({ target }) => target === name);
    return [
      ...[...others].map((name) => crashingRow(uri, name, crashesOf(name))),
      ...decided.map((result) => targetRow(uri, result, crashesOf(result.target))),
      ...(accepted.length ? [acceptedRow(uri, accepted)] : []),
    ];
  });
}

export function unverifiedRows(files: FileResults[]): Row[] {
  return byFile(files, ({ uri, results }) =>
    results.filter((result) => result.verdict === "unverified").map((result) => targetRow(uri, result, [])),
  );
}

export function witnessRows(files: FileResults[]): Row[] {
  return byFile(files, ({ uri, witnesses, inputs }) => [
    ...witnesses.map((witness) => witnessRow(uri, witness)),
    ...inputs.map((input) => storedInputRow(uri, input)),
  ]);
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

function targetRow(uri: string, result: Result, crashes: Crash[]): Row {
  const subject = { uri, target: result.target };
  const children = result.differences.map((difference, index) =>
    differenceRow({ ...subject, result, difference }, index),
  );
  if (!children.length && ["unverified", "signature", "violated"].includes(result.verdict)) {
    const command = goTo(uri, { ...result, line: result.unreached_lines[0] ?? result.line });
    children.push(...wrapped(result.message).map((label) => ({ item: { label, tooltip: result.message, command } })));
  }
  children.push(...crashes.flatMap((crash) => crashLines(uri, crash)));
  const isOnlyCrashing = crashes.length > 0 && ["added", "same"].includes(result.verdict);
  const label = result.label.replace(/^unverified: /, "");
  const abilities = [
    result.target !== WHOLE_MODULE && !isCell(result) && result.verdict !== "removed" && "target",
    canReachMore(result) && "reachable",
    (result.verdict === "violated" || crashes.length > 0) && "repairable",
    result.provable && "provable",
  ];
  const item = {
    id: JSON.stringify([uri, result.target, result.verdict, Boolean(result.cause), crashes.length]),
    label: nameOf(result),
    description: isOnlyCrashing ? `crashes · ${label}` : label,
    tooltip: result.message,
    iconPath: isOnlyCrashing ? CRASH_ICON : verdictIcon(result.verdict),
    contextValue: abilities.filter(Boolean).join(" "),
    collapsibleState: children.length ? (result.cause ? Collapsed : Expanded) : undefined,
    command:
      result.verdict === "removed" && result.target !== WHOLE_MODULE && !isCell(result)
        ? { title: "Show", command: "probemark.client.showRemoved", arguments: [subject] }
        : goTo(uri, result),
  };
  return { ...subject, item, children };
}

/** For a function that crashes and has no verdict, as one that a traceback led to. */
function crashingRow(uri: string, target: string, crashes: Crash[]): Row {
  const subject = { uri, target };
  const item = {
    label: target,
    description: "crashes",
    iconPath: CRASH_ICON,
    contextValue: "target repairable",
    collapsibleState: Expanded,
    command: crashes[0] && goTo(uri, crashes[0]),
  };
  return { ...subject, item, children: crashes.flatMap((crash) => crashLines(uri, crash)) };
}

function crashLines(uri: string, crash: Crash): Row[] {
  return wrapped(crash.message).map((label) => ({
    item: { label, tooltip: crash.message, command: goTo(uri, crash) },
  }));
}

function acceptedRow(uri: string, names: string[]): Row {
  const subject = { uri };
  const item = {
    label: "Changes accepted",
    description: names.filter((name) => name !== WHOLE_MODULE).join(", "),
    tooltip: "Until the next commit, edits are compared with the file as it was when you accepted it.",
    iconPath: new vscode.ThemeIcon("check-all"),
    contextValue: "accepted",
  };
  return { ...subject, item };
}

function differenceRow(subject: DifferenceSubject, index: number): Row {
  const { uri, result, difference } = subject;
  const side = (index: 0 | 1, icon: string, color: string): Row => ({
    item: {
      label: oneLine(briefly(difference)[index]),
      description: (index ? newSideName : oldSideName)(result),
      tooltip: new vscode.MarkdownString(codeBlock(index ? difference.new : difference.old)),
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
  const children =
    result.verdict === "violated"
      ? [side(0, "check", "charts.green"), side(1, "close", "charts.red")]
      : [side(0, "remove", "charts.red"), side(1, "add", "charts.green")];
  return { ...subject, item, children };
}

function witnessRow(uri: string, witness: Witness): Row {
  const subject = { uri, target: witness.target, id: witness.id };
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

function storedInputRow(uri: string, input: StoredInput): Row {
  const subject = { uri, target: input.target, id: input.id };
  const isKept = input.kind === "suggested";
  const item = {
    label: inputSummary(input),
    description: isKept ? "kept: tried in every check" : "ruled out: never tried",
    tooltip: inputTooltip(input),
    iconPath: new vscode.ThemeIcon(isKept ? "bookmark" : "circle-slash"),
    contextValue: "storedInput",
    command: goTo(uri, input),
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

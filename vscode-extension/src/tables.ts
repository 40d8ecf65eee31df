/** Small tables in a tooltip, with the cells that differ marked. */

import * as vscode from "vscode";
import type { Table } from "./protocol";

const HEADER = -1;

export function tablesTooltip(heading: string, tables: Table[]): vscode.MarkdownString {
  const parts = tables.map((table) => `*${escaped(table.title)}*\n\n${asMarkdown(table)}`);
  return new vscode.MarkdownString([escaped(heading), ...parts].join("\n\n"));
}

function asMarkdown({ columns, rows, marked }: Table): string {
  const line = (cells: string[], row: number) =>
    cells.map((text, column) =>
      marked.some(([atRow, atColumn]) => atRow === row && atColumn === column)
        ? `**${escaped(text)}** ◀`
        : escaped(text),
    );
  const lines = [line(columns, HEADER), columns.map(() => "---"), ...rows.map(line)];
  return lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

/** Cells are the user's data, so no sign in them may be read as markup. */
function escaped(text: string): string {
  return text.replace(/[!-/:-@[-`{-~]/g, "\\$&");
}

/** Notifications. VS Code cuts one off after a line unless it has a button, so a long one always gets one. */

import * as vscode from "vscode";
import { withoutLinks } from "./text";

const ONE_LINE = 50;

/** What each button does, by its title. */
export type Buttons = Record<string, () => unknown>;

export async function notify(kind: "news" | "warning" | "error", text: string, buttons: Buttons = {}): Promise<void> {
  const titles = Object.keys(buttons).length || text.length <= ONE_LINE ? Object.keys(buttons) : ["OK"];
  const { showInformationMessage, showWarningMessage, showErrorMessage } = vscode.window;
  const show = { news: showInformationMessage, warning: showWarningMessage, error: showErrorMessage }[kind];
  const pressed = await show(withoutLinks(text), ...titles);
  await (pressed && buttons[pressed]?.());
}

export function running(command: string, ...args: unknown[]): () => unknown {
  return () => vscode.commands.executeCommand(command, ...args);
}

/** An input box whose check runs on Enter: the checks run code, which should not happen on every key. */

import * as vscode from "vscode";
import { messageOf, withoutLinks } from "./text";

export interface Prompt {
  title: string;
  prompt: string;
  value?: string;
  /** What is selected at first; the cursor is at the end if left out. */
  selection?: [number, number];
  /** An error keeps the box open. */
  errorIn?: (value: string) => Promise<string | undefined>;
  button?: vscode.QuickInputButton;
  onPress?: (value: string) => void;
}

/** Undefined when the user cancels, or presses the button. */
export function ask({
  title,
  prompt,
  value = "",
  selection,
  errorIn,
  button,
  onPress,
}: Prompt): Promise<string | undefined> {
  const box = vscode.window.createInputBox();
  box.title = title;
  box.prompt = withoutLinks(prompt);
  box.value = value;
  box.valueSelection = selection ?? [value.length, value.length];
  box.buttons = button ? [button] : [];
  box.ignoreFocusOut = true;
  return new Promise((resolve) => {
    let accepted: string | undefined;
    box.onDidChangeValue(() => (box.validationMessage = undefined));
    box.onDidAccept(async () => {
      const typed = box.value.trim();
      if (box.busy || !typed) {
        return;
      }
      box.busy = true;
      const error = await errorIn?.(typed).catch(messageOf);
      box.busy = false;
      if (error) {
        box.validationMessage = withoutLinks(error);
      } else {
        accepted = typed;
        box.hide();
      }
    });
    box.onDidTriggerButton(() => {
      onPress?.(box.value);
      box.hide();
    });
    box.onDidHide(() => {
      resolve(accepted);
      box.dispose();
    });
    box.show();
  });
}

export interface Choice extends vscode.QuickPickItem {
  act?: () => unknown;
}

export function separator(label: string): Choice {
  return { label, kind: vscode.QuickPickItemKind.Separator };
}

export async function choose(title: string, placeHolder: string, choices: Choice[]): Promise<void> {
  const options = { title, placeHolder, ignoreFocusOut: true, matchOnDescription: true };
  await (await vscode.window.showQuickPick(choices, options))?.act?.();
}

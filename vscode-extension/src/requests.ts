/** The server's commands that need something from the user first. */

import * as vscode from "vscode";
import type { Replies } from "./replies";
import { notify } from "./notices";
import { ask } from "./prompt";
import type { Target } from "./protocol";
import { activePlace } from "./subjects";

const TRACEBACK = /^\W*File ".+", line \d+|^\S+\.py:\d+: /m;

export async function rewrite(replies: Replies, subject: Target): Promise<void> {
  const goal = await ask({
    title: `Rewrite ${subject.target}`,
    prompt:
      "The goal. The code is sent to your language model, and only a rewrite that shows no difference is offered.",
    value: "simplify",
    selection: [0, "simplify".length],
  });
  if (goal) {
    await replies.send("rewrite", { ...subject, goal });
  }
}

export async function suppose(replies: Replies, subject: Target): Promise<void> {
  await ask({
    title: `Suppose, in ${subject.target}`,
    prompt: "A parameter and its value, as name=value.",
    errorIn: (given) => replies.errorFrom("suppose", { ...subject, given }),
  });
}

export async function learn(replies: Replies): Promise<void> {
  const uri = activePlace();
  if (!uri) {
    return;
  }
  const command = await vscode.window.showInputBox({
    title: "Learn inputs from the tests",
    prompt:
      "The command that runs the tests, outside the sandbox. Empty means pytest, or else unittest or manage.py test.",
    ignoreFocusOut: true,
  });
  if (command !== undefined) {
    await replies.send("learn", { uri, command: command.trim() || undefined });
  }
}

export async function explain(replies: Replies): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const selected = editor?.document.getText(editor.selection) ?? "";
  const traceback = TRACEBACK.test(selected) ? selected : await vscode.env.clipboard.readText();
  if (!TRACEBACK.test(traceback)) {
    void notify("news", "Select or copy a Python traceback first.");
    return;
  }
  const uri = activePlace();
  if (uri) {
    await replies.send("explain", { uri, traceback });
  }
}

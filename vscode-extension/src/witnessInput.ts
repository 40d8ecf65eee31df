/** "Witness an input…": type a call, see its result, then confirm or correct it. */

import * as vscode from "vscode";
import type { Replies } from "./replies";
import { ask, choose } from "./prompt";
import type { Input, Target } from "./protocol";
import type { Server } from "./server";
import { inputSummary, withoutIcons } from "./text";

type Draft = Target & Input & { note?: string };

export function witnessInput(server: Server, replies: Replies, { uri, target }: Target): Promise<void> {
  const title = `Witness an input of ${target}: pin the right result of a call`;

  async function askForCall(draft: Draft): Promise<void> {
    const seen: { result?: string; remark?: string; callBeforeSetup?: string } = {};
    const call = await ask({
      title,
      prompt: draft.setup
        ? `The call to make after: ${draft.setup}`
        : "A call, with the module's names in scope. Statements may go first, with semicolons.",
      value: draft.call,
      selection: [draft.call.length - 1, draft.call.length - 1],
      button: {
        iconPath: new vscode.ThemeIcon("list-ordered"),
        tooltip: "Add statements to run before the call",
      },
      onPress: (typed) => (seen.callBeforeSetup = typed),
      errorIn: async (typed) => {
        const reply = await server.execute("tryInput", { ...draft, call: typed });
        seen.result = reply.result;
        seen.remark = reply.remark;
        return reply.error;
      },
    });
    if (seen.callBeforeSetup !== undefined) {
      const prompt = "Imports and assignments to run before the call, separated by semicolons.";
      const setup = await vscode.window.showInputBox({ title, prompt, value: draft.setup, ignoreFocusOut: true });
      await askForCall({ ...draft, call: seen.callBeforeSetup, setup: setup ?? draft.setup });
    } else if (call && seen.result !== undefined) {
      await confirm({ ...draft, call }, seen.result, seen.remark);
    }
  }

  function confirm(draft: Draft, result: string, detail?: string): Promise<void> {
    const correct = (field: "expect" | "raises", prompt: string) => () =>
      ask({ title, prompt, errorIn: (typed) => replies.errorFrom("witness", { ...draft, [field]: typed }) });
    const addNote = async () => {
      const prompt = "Why this result is right.";
      const note = await vscode.window.showInputBox({ title, prompt, value: draft.note, ignoreFocusOut: true });
      await confirm({ ...draft, note: note ?? draft.note }, result, detail);
    };
    return choose(title, `Is this the right result of ${inputSummary(draft)}?`, [
      {
        label: `$(check) ${withoutIcons(result)}`,
        description: "is right",
        detail,
        act: () => replies.send("witness", draft),
      },
      { label: "$(edit) It should return…", act: correct("expect", "The right value, as a Python expression.") },
      { label: "$(zap) It should raise…", act: correct("raises", "The exception's name, such as ValueError.") },
      { label: "$(note) Add a note…", description: withoutIcons(draft.note ?? ""), act: addNote },
    ]);
  }

  return askForCall({ uri, target, setup: "", call: `${target.replace(".", "().")}()` });
}

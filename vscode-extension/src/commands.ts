/** The extension's own commands. The client library registers the server's, so these are `probemark.client.*`. */

import * as vscode from "vscode";
import type { Baselines } from "./baselines";
import { compare } from "./compare";
import { debugInput } from "./debug";
import { showDetails } from "./details";
import { showRemoved } from "./documents";
import { Replies } from "./replies";
import { MintWizard } from "./mint";
import { whatToMint } from "./mintStart";
import { setApiKey } from "./model";
import { revealCell } from "./notebooks";
import type { Command, Target } from "./protocol";
import { explain, learn, rewrite, suppose } from "./requests";
import type { Server } from "./server";
import type { Store } from "./store";
import { type DifferenceSubject, onceSaved, type StoredSubject, targetAtCursor } from "./subjects";
import { switchBaseline } from "./switchBaseline";
import { witnessInput } from "./witnessInput";

export function registerCommands(
  context: vscode.ExtensionContext,
  server: Server,
  baselines: Baselines,
  store: Store,
  log: vscode.LogOutputChannel,
): vscode.Disposable[] {
  const replies = new Replies(server);
  const onInput =
    (command: Command) =>
    ({ uri, target, difference: { setup, call } }: DifferenceSubject) =>
      replies.send(command, { uri, target, setup, call });
  const remove = ({ uri, target, id }: StoredSubject) => replies.send("removeWitness", { uri, target, id });
  const onTarget = (act: (target: Target) => Promise<void>) => async (given?: Partial<Target>) => {
    const subject =
      given?.uri && given.target
        ? { uri: given.uri, target: given.target, reachable: given.reachable }
        : await targetAtCursor(server);
    if (subject) {
      await act(subject);
    }
  };
  const onSavedTarget = (act: (target: Target) => Promise<void>) =>
    onTarget((subject) => onceSaved(subject.uri, () => act(subject)));
  const commands: Record<string, (subject: never) => unknown> = {
    witness: onInput("witness"),
    witnessOld: onInput("witnessOld"),
    keep: onInput("keep"),
    invalid: onInput("invalid"),
    accept: ({ uri }: { uri: string }) => replies.send("accept", { uri }),
    reopen: ({ uri }: { uri: string }) => replies.send("reopen", { uri }),
    showRemoved: (subject: Target) => showRemoved(server, subject),
    reach: onSavedTarget((subject) => replies.send("reach", subject)),
    show: onTarget((subject) => showDetails(store, subject)),
    witnessInput: onSavedTarget((subject) => witnessInput(server, replies, subject)),
    removeWitness: remove,
    removeInput: remove,
    mint: async (stub?: Partial<Target>) => {
      const start = stub?.uri && stub.target ? { uri: stub.uri, target: stub.target } : await whatToMint();
      if (start) {
        new MintWizard(server, replies, start).open();
      }
    },
    rewrite: onTarget((subject) => rewrite(replies, subject)),
    prove: onSavedTarget((subject) => replies.send("prove", subject)),
    repair: onSavedTarget((subject) => replies.send("repair", subject)),
    suppose: onSavedTarget((subject) => suppose(replies, subject)),
    learn: () => learn(replies),
    explain: () => explain(replies),
    setApiKey: () => setApiKey(context.secrets),
    undo: () => replies.undoLast(),
    compare,
    revealCell,
    debug: (subject: DifferenceSubject) => debugInput(context, server, subject),
    switchBaseline: () => switchBaseline(baselines),
    restart: () => server.restart(),
    showLog: () => log.show(),
    getStarted: () => openWalkthrough(`${context.extension.id}#tour`),
  };
  return Object.entries(commands).map(([name, act]) =>
    vscode.commands.registerCommand(`probemark.client.${name}`, act),
  );
}

/** VS Code reads walkthroughs only when it is first asked for one, and meanwhile opens its own. So ask twice. */
async function openWalkthrough(id: string): Promise<void> {
  await vscode.commands.executeCommand("workbench.action.openWalkthrough", id);
  await vscode.commands.executeCommand("workbench.action.openWalkthrough", id);
}

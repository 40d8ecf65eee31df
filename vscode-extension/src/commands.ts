/** The extension's own commands. The client library registers the server's, so these are `probemark.client.*`. */

import * as vscode from "vscode";
import { switchBaseline } from "./baseline";
import { compare } from "./compare";
import { debugInput } from "./debug";
import { showDetails } from "./details";
import { Ledger } from "./ledger";
import { MintWizard } from "./mint";
import { whatToMint } from "./mintStart";
import { setApiKey } from "./model";
import { revealCell } from "./notebooks";
import type { Command, Target } from "./protocol";
import { explain, learn, rewrite, suppose } from "./requests";
import type { Server } from "./server";
import type { Store } from "./store";
import { type DifferenceSubject, targetAtCursor, type WitnessSubject } from "./subjects";
import { witnessInput } from "./witnessInput";

export function registerCommands(
  context: vscode.ExtensionContext,
  server: Server,
  store: Store,
  log: vscode.LogOutputChannel,
): vscode.Disposable[] {
  const ledger = new Ledger(server);
  const onInput =
    (command: Command) =>
    ({ uri, target, difference: { setup, call } }: DifferenceSubject) =>
      ledger.send(command, { uri, target, setup, call });
  const onTarget = (act: (target: Target) => Promise<void>) => async (given?: Partial<Target>) => {
    const subject = given?.uri && given.target ? { uri: given.uri, target: given.target } : await targetAtCursor();
    if (subject) {
      await act(subject);
    }
  };
  const commands: Record<string, (subject: never) => unknown> = {
    witness: onInput("witness"),
    witnessOld: onInput("witnessOld"),
    keep: onInput("keep"),
    invalid: onInput("invalid"),
    accept: ({ uri }: { uri: string }) => ledger.send("accept", { uri }),
    reach: onTarget((subject) => ledger.send("reach", subject)),
    show: onTarget((subject) => showDetails(store, subject)),
    witnessInput: onTarget((subject) => witnessInput(server, ledger, subject)),
    removeWitness: ({ uri, target, witness }: WitnessSubject) =>
      ledger.send("removeWitness", { uri, target, id: witness.id }),
    mint: async (stub?: Partial<Target>) => {
      const start = stub?.uri && stub.target ? { uri: stub.uri, target: stub.target } : await whatToMint();
      if (start) {
        new MintWizard(server, ledger, start).open();
      }
    },
    rewrite: onTarget((subject) => rewrite(ledger, subject)),
    prove: onTarget((subject) => ledger.send("prove", subject)),
    repair: onTarget((subject) => ledger.send("repair", subject)),
    suppose: onTarget((subject) => suppose(ledger, subject)),
    learn: () => learn(ledger),
    explain: () => explain(ledger),
    setApiKey: () => setApiKey(context.secrets),
    undo: () => ledger.undo(),
    compare,
    revealCell,
    debug: (subject: DifferenceSubject) => debugInput(context, server, subject),
    switchBaseline,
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

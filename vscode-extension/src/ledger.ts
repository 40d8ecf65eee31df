/** Sends the user's answers to the server, and says what came of them. */

import * as vscode from "vscode";
import type { Arguments, LedgerCommand, Reply } from "./protocol";
import type { Server } from "./server";
import { withoutLinks } from "./text";

export class Ledger {
  /** The file of the latest answer, which names the project for an undo. */
  private lastUri?: string;

  constructor(private readonly server: Server) {
    server.onCommand = async (command, args: unknown[], next) => {
      const reply = (await next(command, args)) as Reply | null | undefined;
      this.report(command.replace("probemark.", ""), args[0] as Arguments | undefined, reply ?? {});
    };
  }

  async send(command: LedgerCommand, argument: Arguments): Promise<void> {
    this.report(command, argument, await this.server.execute(command, argument));
  }

  /** For prompts, which show the error themselves and let the user try again. */
  async errorFrom(command: LedgerCommand, argument: Arguments): Promise<string | undefined> {
    const reply = await this.server.execute(command, argument);
    if (!reply.error) {
      this.report(command, argument, reply);
    }
    return reply.error;
  }

  async undo(): Promise<void> {
    const uri = this.lastUri ?? vscode.window.activeTextEditor?.document.uri.toString();
    if (uri) {
      await this.send("undo", { uri });
    } else {
      void vscode.window.showInformationMessage("probemark: There is nothing to undo.");
    }
  }

  private report(command: string, argument: Arguments | undefined, { error, message }: Reply): void {
    if (error) {
      void vscode.window.showErrorMessage(withoutLinks(`probemark: ${error}`));
    } else if (message) {
      this.lastUri = argument?.uri ?? this.lastUri;
      const buttons = ["undo", "reach", "trust"].includes(command) ? [] : ["Undo Last Answer"];
      void vscode.window
        .showInformationMessage(withoutLinks(message), ...buttons)
        .then((pressed) => (pressed ? this.undo() : undefined));
    }
  }
}

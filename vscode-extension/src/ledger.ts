/** Sends the user's commands to the server, and says what came of them. */

import * as vscode from "vscode";
import { showReport } from "./documents";
import { ANSWERS, type Arguments, type Command, type Reply } from "./protocol";
import type { Server } from "./server";
import { withoutLinks } from "./text";

export class Ledger {
  /** The file of the latest answer or reach, which names the project for an undo. */
  private lastUri?: string;

  constructor(private readonly server: Server) {
    server.onCommand = async (command, args: unknown[], next) => {
      const reply = (await next(command, args)) as Reply | null | undefined;
      this.report(command.replace("probemark.", ""), args[0] as Arguments | undefined, reply ?? {});
    };
  }

  async send(command: Command, argument: Arguments): Promise<void> {
    this.report(command, argument, await this.server.execute(command, argument));
  }

  /** For prompts, which show the error themselves and let the user try again. */
  async errorFrom(command: Command, argument: Arguments): Promise<string | undefined> {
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

  report(command: string, argument: Arguments | undefined, { error, message, report }: Reply): void {
    if (error) {
      void vscode.window.showErrorMessage(withoutLinks(`probemark: ${error}`));
    } else if (report) {
      void showReport([command, argument?.target].filter(Boolean).join(" "), report);
    } else if (message) {
      const isAnswer = ANSWERS.some((answer) => answer === command);
      if (isAnswer || command === "reach") {
        this.lastUri = argument?.uri ?? this.lastUri;
      }
      const buttons = isAnswer ? ["Undo Last Answer"] : [];
      void vscode.window
        .showInformationMessage(withoutLinks(message), ...buttons)
        .then((pressed) => (pressed ? this.undo() : undefined));
    }
  }
}

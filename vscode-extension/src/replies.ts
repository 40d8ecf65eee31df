/** Sends the user's commands to the server, says what came of them, and offers the next step. */

import * as vscode from "vscode";
import { showReport } from "./documents";
import { openModelSettings } from "./model";
import { type Buttons, notify, running } from "./notices";
import type { Arguments, Command, Reply } from "./protocol";
import type { Server } from "./server";
import { activePlace, save } from "./subjects";

export class Replies {
  /** The file of the latest command that can be undone, which names its project. */
  private lastUri?: string;

  constructor(private readonly server: Server) {
    server.onCommand = async (command, args: unknown[], next) => {
      const reply = (await next(command, args)) as Reply | null | undefined;
      this.report(command.replace("probemark.", "") as Command, args[0] as Arguments, reply ?? {});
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

  async undoLast(): Promise<void> {
    const uri = this.lastUri ?? activePlace();
    if (uri) {
      await this.send("undo", { uri });
    }
  }

  report(command: Command, argument: Arguments, reply: Reply): void {
    const { error, message, report, remark } = reply;
    const buttons = this.nextSteps(command, argument, reply);
    this.lastUri = reply.step ? argument.uri : this.lastUri;
    if (error) {
      void notify("error", error, buttons);
      return;
    }
    if (report) {
      const place = reply.crash ?? (reply.line ? { uri: argument.uri, line: reply.line } : undefined);
      void this.open([command, argument.target].filter(Boolean).join(" "), report, place);
    }
    // A report says all that its message does, but has no buttons.
    if (message && (!report || remark || Object.keys(buttons).length)) {
      void notify("news", message, buttons);
    }
  }

  private async open(name: string, report: string, place?: { uri: string; line: number }): Promise<void> {
    if (place && !place.uri.endsWith(".ipynb")) {
      const start = new vscode.Position(place.line - 1, 0);
      await vscode.window.showTextDocument(vscode.Uri.parse(place.uri), { selection: new vscode.Range(start, start) });
    }
    await showReport(name, report);
  }

  private nextSteps(command: Command, argument: Arguments, { error, needs, step, crash }: Reply): Buttons {
    const buttons: Buttons = {};
    if (crash) {
      buttons.Repair = running("probemark.client.repair", crash);
    }
    if (needs === "model") {
      buttons["Set an API Key"] = running("probemark.client.setApiKey");
      buttons["Choose Another Model"] = openModelSettings;
    }
    if (needs === "save" && error) {
      buttons["Save and Try Again"] = async () => (await save(argument.uri)) && this.send(command, argument);
    } else if (needs === "save") {
      buttons.Save = () => save(argument.uri);
    }
    if (step) {
      buttons.Undo = () => this.send("undo", { uri: argument.uri, step });
    }
    return buttons;
  }
}

/** The mint wizard. The server holds the dialogue; this shows its questions in one quick pick, and sends the answers. */

import * as vscode from "vscode";
import type { Replies } from "./replies";
import { separator } from "./prompt";
import type { MintAnswer, MintQuestion, MintStart, Reply } from "./protocol";
import type { Server } from "./server";
import { isExceptionName, withoutIcons } from "./text";

interface Item extends vscode.QuickPickItem {
  answer?: MintAnswer;
  /** The field of the answer that takes what is typed in the box. */
  field?: "expect" | "raises";
}

const ICONS: Record<string, string> = {
  invalid: "circle-slash",
  back: "arrow-left",
  reconsider: "refresh",
  stop: "check",
  cancel: "debug-pause",
};

export class MintWizard {
  private readonly pick = vscode.window.createQuickPick<Item>();
  /** Undefined while the server works. */
  private question?: MintQuestion;
  private refusal?: { value: string; error: string };
  private isOver = false;

  constructor(
    private readonly server: Server,
    private readonly replies: Replies,
    private readonly start: MintStart,
  ) {}

  open(): void {
    const { pick } = this;
    const progress = this.server.onMintProgress(({ uri, message }) => {
      if (uri === this.start.uri && !this.question) {
        this.showWork(message);
      }
    });
    pick.ignoreFocusOut = true;
    pick.onDidChangeValue(() => this.list());
    pick.onDidAccept(() => this.answer(this.chosen()));
    pick.onDidTriggerButton(() => this.answer({ back: true }));
    pick.onDidHide(async () => {
      progress.dispose();
      pick.dispose();
      if (!this.isOver) {
        this.isOver = true;
        await this.replies.send("mintCancel", { uri: this.start.uri });
      }
    });
    void this.follow(this.server.execute("mint", this.start));
    pick.show();
  }

  private get typed(): string {
    return this.question?.takesText ? this.pick.value.trim() : "";
  }

  /** Typed text wins over the selection, which can lag behind quick typing. */
  private chosen(): MintAnswer | undefined {
    const [item, typed] = [this.pick.selectedItems[0], this.typed];
    return typed ? { [item?.field ?? (isExceptionName(typed) ? "raises" : "expect")]: typed } : item?.answer;
  }

  private async answer(answer?: MintAnswer): Promise<void> {
    if (answer && this.question) {
      await this.follow(
        this.server.execute("mintAnswer", { uri: this.start.uri, question: this.question.id, ...answer }),
      );
    }
  }

  /** An answer that the server refuses comes back with its question, so that it can be corrected. */
  private async follow(pending: Promise<Reply>): Promise<void> {
    const typed = this.pick.value;
    this.showWork("working");
    const { question, ...reply } = await pending;
    if (question && !this.isOver) {
      this.showQuestion(question, reply.error ? typed : "", reply.error);
    } else if (!question) {
      if (!this.isOver) {
        this.isOver = true;
        this.pick.hide();
      }
      this.replies.report("mint", this.start, reply);
    }
  }

  private showWork(message: string): void {
    this.question = undefined;
    const title = withoutIcons(`Mint ${this.start.target ?? "a function"}`);
    const items = [{ label: `$(loading~spin) ${withoutIcons(message)}…`, alwaysShow: true }];
    Object.assign(this.pick, { title, busy: true, value: "", buttons: [], placeholder: "Escape cancels", items });
  }

  private showQuestion(question: MintQuestion, value: string, error?: string): void {
    this.question = question;
    Object.assign(this.pick, {
      title: withoutIcons(`${question.heading}: ${question.text}`),
      busy: false,
      value,
      buttons: question.choices.some(({ answer }) => answer.back) ? [vscode.QuickInputButtons.Back] : [],
      placeholder: question.takesText ? "Choose the right result, or type another value or an exception's name" : "",
    });
    this.refusal = error ? { value, error } : undefined;
    this.list();
  }

  private list(): void {
    const { question, pick, refusal } = this;
    if (question) {
      const error = refusal?.value === pick.value ? refusal.error : undefined;
      const notes = error ? [{ label: "$(error) Not accepted", detail: withoutIcons(error), alwaysShow: true }] : [];
      pick.items = [...(this.typed ? typedItems(this.typed) : listedItems(question)), ...notes];
    }
  }
}

function listedItems({ choices, tally, earlier }: MintQuestion): Item[] {
  const items = choices.map(({ title, detail, answer }) => {
    const icon = ICONS[Object.keys(answer)[0] ?? ""];
    return { label: (icon ? `$(${icon}) ` : "") + withoutIcons(title), description: detail, answer };
  });
  const results = items.filter(({ answer }) => answer.choose !== undefined);
  const counting = earlier.map((answer) => ({ label: `$(pin) ${withoutIcons(answer)}` }));
  const rest = [
    separator(""),
    ...items.slice(results.length),
    separator("earlier answers, which count too"),
    ...counting,
  ];
  return [separator(tally), ...results, ...rest];
}

function typedItems(typed: string): Item[] {
  const shared = { description: withoutIcons(typed), alwaysShow: true };
  const returns: Item = { label: "$(edit) It should return", field: "expect", ...shared };
  const raises: Item = { label: "$(zap) It should raise", field: "raises", ...shared };
  if (isExceptionName(typed)) {
    return [raises, returns];
  }
  return /^[\p{L}_][\p{L}\d_.]*$/u.test(typed) ? [returns, raises] : [returns];
}

/** Calls, results and git refs are the user's text. VS Code finds icons and links in some plain strings. */

const ZERO_WIDTH_SPACE = "\u200b";

/** For quick picks and the status bar, which draw `$(name)` as an icon. */
export function withoutIcons(text: string): string {
  return oneLine(text).replaceAll("$(", `$${ZERO_WIDTH_SPACE}(`);
}

/** For notifications and prompts, where `[text](command:…)` is a link that runs a command. */
export function withoutLinks(text: string): string {
  return withoutIcons(text).replace(/\]\((?=\w+:)/g, `]${ZERO_WIDTH_SPACE}(`);
}

export function oneLine(text: string): string {
  return text.trim().replace(/\s*\n\s*/g, " ⏎ ");
}

/** A tree's rows do not wrap, so a sentence takes several, each as wide as the sidebar usually is. */
export function wrapped(text: string): string[] {
  return oneLine(text).match(/\S.{0,35}(?=\s|$)|\S+/g) ?? [];
}

/** As the server tells it, or else its code. Imports and comments would push the call out of sight. */
export function inputSummary({ setup, call, told }: { setup: string; call: string; told?: string }): string {
  if (told) {
    return oneLine(told);
  }
  const statements = setup.split("\n").filter((line) => line.trim() && !/^(import |from |#)/.test(line));
  return [...statements, call].map(oneLine).join("; ");
}

export function codeBlock(code: string): string {
  const longestRun = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longestRun + 1);
  return `\n${fence}python\n${code}\n${fence}\n`;
}

/** Only a guess, which decides what is offered first. */
export function isExceptionName(text: string): boolean {
  return /^(\w+\.)*\w*(Error|Exception|Warning|Iteration)$/.test(text);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

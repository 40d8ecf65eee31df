/** What the server sends and takes, as docs/reference/protocol.md describes it. */

export const RESULTS = "probemark/results";
export const STATUS = "probemark/status";
export const TARGET_AT = "probemark/targetAt";
export const MINT_PROGRESS = "probemark/mintProgress";
export const LANGUAGE_MODEL = "probemark/languageModel";

export type Verdict = "violated" | "signature" | "changed" | "unverified" | "removed" | "added" | "same";

export interface Input {
  setup: string;
  call: string;
}

export interface Table {
  title: string;
  columns: string[];
  rows: string[][];
  /** The row and the column of each cell that differs. The header's row is -1. */
  marked: [number, number][];
}

/** In a notebook, the line counts within the cell. Both count from 1. */
export interface Place {
  line: number;
  cell?: number;
}

export interface Difference extends Input {
  aspect: string;
  old: string;
  new: string;
  /** The input in the words of the message. */
  told?: string;
  /** The part of each result that differs, if they are long. */
  brief?: [old: string, new: string];
  /** The input's tables, and then both results. */
  tables?: Table[];
  /** A witness says that the new result is right. */
  witnessed?: true;
}

export interface Coverage {
  lines: number;
  lines_reached: number;
  unreached_lines: number[];
}

export interface Result extends Place {
  file: string;
  target: string;
  verdict: Verdict;
  reason: string | null;
  message: string;
  /** The verdict in a few words. */
  label: string;
  provable: boolean;
  /** It is unverified, and uses code that is known to differ. That is no finding of its own. */
  follows_change: boolean;
  unreached_lines: number[];
  dead_lines?: number[];
  differences: Difference[];
  coverage: Coverage | null;
  cause: { file: string; target: string } | null;
  module: string;
  import_root: string;
}

export interface Witness extends Input, Place {
  id: string;
  target: string;
  expected: string;
  note: string | null;
  holds: boolean | null;
}

/** An input that every check tries, or that none does. */
export interface StoredInput extends Input, Place {
  id: string;
  target: string;
  kind: "suggested" | "invalid";
}

export interface Crash extends Place {
  target: string;
  message: string;
}

export interface FileResults {
  uri: string;
  results: Result[];
  witnesses: Witness[];
  inputs: StoredInput[];
  crashes: Crash[];
  /** The names whose edits the user has accepted. */
  accepted: string[];
}

export interface ProjectStatus {
  uri: string;
  state: "checking" | "ready" | "blocked";
  /** Why nothing can be checked, or else what stands in for a baseline. */
  message: string;
}

export interface Target {
  uri: string;
  target: string;
  /** From a lens: whether some of its code is unreached. */
  reachable?: boolean;
}

export interface Arguments extends Partial<Input>, MintStart, MintAnswer {
  id?: string;
  note?: string;
  goal?: string;
  given?: string;
  command?: string;
  traceback?: string;
  question?: string;
  step?: string;
}

export interface Reply {
  message?: string;
  result?: string;
  report?: string;
  question?: MintQuestion;
  /** For an input that needs a world: a program that debugs it, and the folder to run that in. */
  script?: string | null;
  folder?: string;
  python?: string;
  text?: string;
  /** By this, `undo` takes back what the command did. */
  step?: string;
  /** The line that an explained traceback ends on. */
  crash?: Target & { line: number };
  /** The first line that a repair has edited. */
  line?: number;
  /** Says that the command did not see some unsaved code. */
  remark?: string;
  /** What the user has to see to next. */
  needs?: "model" | "save";
  error?: string;
}

export type Command =
  | ("witness" | "witnessOld" | "keep" | "invalid" | "removeWitness" | "accept" | "reopen")
  | ("undo" | "reach" | "tryInput" | "debugScript" | "baselineText")
  | ("mint" | "mintAnswer" | "mintCancel")
  | ("rewrite" | "prove" | "learn" | "suppose" | "explain" | "repair");

/** A stub's `target`, or else an `intent` and a `signature`. */
export interface MintStart {
  uri: string;
  target?: string;
  intent?: string;
  signature?: string;
}

export interface MintQuestion {
  id: string;
  heading: string;
  text: string;
  tally: string;
  /** Answers from before this mint, which count too. */
  earlier: string[];
  choices: { title: string; detail: string; answer: MintAnswer }[];
  takesText: boolean;
}

export interface MintAnswer {
  choose?: number;
  expect?: string;
  raises?: string;
  invalid?: boolean;
  back?: boolean;
  stop?: boolean;
  cancel?: boolean;
  reconsider?: boolean;
}

export interface MintProgress {
  uri: string;
  message: string;
}

export interface ModelRequest {
  prompt: string;
}

export type ModelAnswer = { text: string } | { error: string };

/** The name of a result that is about a whole file. */
export const WHOLE_MODULE = "<module>";

export function needsAnswer({ verdict, differences }: Result): boolean {
  const isAnswered = differences.length > 0 && differences.every((difference) => difference.witnessed);
  return ["violated", "signature", "changed"].includes(verdict) && !isAnswered;
}

export function isEditedInItsFile({ file, cause }: Result): boolean {
  return !cause || cause.file === file;
}

/** Accepting makes a whole file its own baseline, which does nothing for a caller of another file's edit. */
export function isAcceptable(result: Result): boolean {
  return ["changed", "signature", "unverified"].includes(result.verdict) && isEditedInItsFile(result);
}

export function unreachedLines(result: Result): number[] {
  return [...new Set([...result.unreached_lines, ...(result.coverage?.unreached_lines ?? [])])];
}

export function canReachMore(result: Result): boolean {
  return !isCell(result) && unreachedLines(result).some((line) => !result.dead_lines?.includes(line));
}

/** An edited cell of plain statements. It has no name that lasts, so nothing can be stored about it. */
export function isCell({ target }: Result): boolean {
  return /^cell_\d+$/.test(target);
}

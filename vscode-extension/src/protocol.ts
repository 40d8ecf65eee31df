/** What the server sends and takes, as docs/editors.md describes it. */

export const RESULTS = "probemark/results";

export type Verdict = "violated" | "signature" | "changed" | "unverified" | "removed" | "added" | "same";

export interface Input {
  setup: string;
  call: string;
}

export interface Difference extends Input {
  aspect: string;
  old: string;
  new: string;
  /** A witness says that the new result is right. */
  witnessed?: true;
}

export interface Coverage {
  lines: number;
  lines_reached: number;
  unreached_lines: number[];
}

export interface Result {
  file: string;
  target: string;
  line: number;
  verdict: Verdict;
  reason: string | null;
  message: string;
  unreached_lines: number[];
  differences: Difference[];
  coverage: Coverage | null;
  cause: { file: string; target: string } | null;
  module: string;
  import_root: string;
}

export interface Witness extends Input {
  id: string;
  target: string;
  line: number;
  expected: string;
  note: string | null;
  holds: boolean | null;
}

export interface FileResults {
  uri: string;
  results: Result[];
  witnesses: Witness[];
}

export interface Target {
  uri: string;
  target: string;
}

export interface Arguments extends Partial<Input> {
  uri: string;
  target?: string;
  id?: string;
  note?: string;
  expect?: string;
  raises?: string;
}

export interface Reply {
  message?: string;
  result?: string;
  error?: string;
}

export type LedgerCommand =
  "witness" | "witnessOld" | "keep" | "invalid" | "accept" | "reach" | "removeWitness" | "undo";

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

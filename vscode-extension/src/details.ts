/** What a click on a lens opens: the target's differences and witnesses, and what can be done about them. */

import * as vscode from "vscode";
import { newSideName, oldSideName, witnessIcon, witnessState } from "./looks";
import { type Choice, choose, separator } from "./prompt";
import { type Difference, isAcceptable, type Result, type Target, unreachedLines } from "./protocol";
import type { Store } from "./store";
import type { DifferenceSubject, WitnessSubject } from "./subjects";
import { inputSummary, oneLine, withoutIcons } from "./text";

export function showDetails(store: Store, { uri, target }: Target): Promise<void> {
  const subject = { uri, target };
  const result = store.resultOf(subject);
  const isFullyReached = result?.coverage && !unreachedLines(result).length;
  return choose(result ? `${target}: ${result.verdict}` : target, oneLine(result?.message ?? "No edit to report."), [
    separator("differences"),
    ...(result?.differences.map((difference) => differenceChoice({ ...subject, result, difference })) ?? []),
    separator("witnesses"),
    ...store.witnessesOf(subject).map((witness) => witnessChoice({ ...subject, witness })),
    separator("actions"),
    ...(result && isAcceptable(result)
      ? [action("$(check-all) Accept these changes", "accept", subject, "in the whole file")]
      : []),
    action("$(add) Witness an input…", "witnessInput", subject),
    ...(isFullyReached ? [] : [action("$(search) Reach unreached lines", "reach", subject)]),
    ...(result?.verdict === "violated"
      ? [action("$(wrench) Repair", "repair", subject, "so that the witnesses hold")]
      : []),
    ...(result && ["same", "unverified"].includes(result.verdict)
      ? [action("$(verified) Prove that the edit changes nothing", "prove", subject)]
      : []),
    action("$(beaker) Suppose a value…", "suppose", subject),
    action("$(sparkle) Rewrite with a language model…", "rewrite", subject),
    action("$(git-compare) Switch the baseline…", "switchBaseline", subject),
  ]);
}

function differenceChoice(subject: DifferenceSubject): Choice {
  const { result, difference } = subject;
  const answersAboutAChange = [
    action("$(history) The old result was right", "witnessOld", subject, difference.old),
    action("$(bookmark) Keep this input", "keep", subject),
    action("$(circle-slash) No caller passes this", "invalid", subject),
  ];
  return {
    label: `$(diff-modified) ${withoutIcons(inputSummary(difference))}`,
    detail: withoutIcons(bothSides(result, difference)),
    act: () =>
      choose(inputSummary(difference), bothSides(result, difference), [
        action("$(check) Witness this input", "witness", subject, difference.new),
        ...(result.verdict === "violated" ? [] : answersAboutAChange),
        separator(""),
        action("$(diff) Compare results side by side", "compare", subject),
        action("$(debug-alt-small) Debug this input", "debug", subject),
      ]),
  };
}

function witnessChoice(subject: WitnessSubject): Choice {
  const { witness } = subject;
  const expected = `expected ${oneLine(witness.expected)}`;
  return {
    label: `$(${witnessIcon(witness).id}) ${withoutIcons(inputSummary(witness))}`,
    description: witnessState(witness),
    detail: withoutIcons([expected, witness.note].filter(Boolean).join(" · ")),
    act: () =>
      choose(inputSummary(witness), expected, [action("$(trash) Remove this witness", "removeWitness", subject)]),
  };
}

function bothSides(result: Result, difference: Difference): string {
  return oneLine(`${oldSideName(result)} ${difference.old}, ${newSideName(result)} ${difference.new}`);
}

function action(label: string, command: string, subject: Target, description = ""): Choice {
  const act = () => vscode.commands.executeCommand(`probemark.client.${command}`, subject);
  return { label, description: withoutIcons(description), act };
}

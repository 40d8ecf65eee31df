/** What a click on a lens opens: the target's differences and witnesses, and what can be done about them. */

import * as vscode from "vscode";
import { briefly, nameOf, newSideName, oldSideName, witnessIcon, witnessState } from "./looks";
import { type Choice, choose, separator } from "./prompt";
import { canReachMore, type Difference, isAcceptable, type Result, type Target, type Witness } from "./protocol";
import type { Store } from "./store";
import type { DifferenceSubject } from "./subjects";
import { inputSummary, oneLine, withoutIcons } from "./text";

export function showDetails(store: Store, { uri, target, reachable }: Target): Promise<void> {
  const subject = { uri, target };
  const result = store.resultOf(subject);
  return choose(
    result ? withoutIcons(`${nameOf(result)}, ${result.label}`) : target,
    oneLine(result?.message ?? "No edit to report."),
    [
      separator("differences"),
      ...(result?.differences.map((difference) => differenceChoice({ ...subject, result, difference })) ?? []),
      separator("witnesses"),
      ...store.witnessesOf(subject).map((witness) => witnessChoice(subject, witness)),
      separator("actions"),
      ...(result && isAcceptable(result)
        ? [action("$(check-all) Accept these changes", "accept", subject, "in the whole file")]
        : []),
      ...(store.isAccepted(uri)
        ? [action("$(discard) Reopen the accepted changes", "reopen", subject, "in the whole file")]
        : []),
      action("$(add) Witness an input…", "witnessInput", subject, "pin the right result of a call"),
      ...(!(reachable ?? (!result || canReachMore(result)))
        ? []
        : [action("$(search) Reach unreached lines", "reach", subject, "search longer for inputs")]),
      ...(result?.verdict === "violated"
        ? [action("$(wrench) Repair", "repair", subject, "so that the witnesses hold")]
        : []),
      ...(result?.provable ? [action("$(verified) Prove that the edit changes nothing", "prove", subject)] : []),
      action("$(beaker) Suppose a value…", "suppose", subject, "see what a parameter's value leads to"),
      action("$(sparkle) Rewrite with a language model…", "rewrite", subject),
      action("$(git-compare) Switch the baseline…", "switchBaseline", subject),
    ],
  );
}

function differenceChoice(subject: DifferenceSubject): Choice {
  const { result, difference } = subject;
  const answersAboutAChange = [
    action("$(history) The old result was right", "witnessOld", subject, briefly(difference)[0]),
    action("$(bookmark) Keep this input", "keep", subject, "try it in every check"),
    action("$(circle-slash) No caller passes this", "invalid", subject, "never try it again"),
  ];
  return {
    label: `$(diff-modified) ${withoutIcons(inputSummary(difference))}`,
    detail: withoutIcons(bothSides(result, difference)),
    act: () =>
      choose(inputSummary(difference), bothSides(result, difference), [
        action("$(check) Witness this input (pin the new result)", "witness", subject, briefly(difference)[1]),
        ...(result.verdict === "violated" ? [] : answersAboutAChange),
        separator(""),
        action("$(diff) Compare results side by side", "compare", subject),
        action("$(debug-alt-small) Debug this input", "debug", subject),
      ]),
  };
}

function witnessChoice(target: Target, witness: Witness): Choice {
  const subject = { ...target, id: witness.id };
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
  const [before, after] = briefly(difference);
  return oneLine(`${oldSideName(result)} ${before}, ${newSideName(result)} ${after}`);
}

function action(label: string, command: string, subject: Target, description = ""): Choice {
  const act = () => vscode.commands.executeCommand(`probemark.client.${command}`, subject);
  return { label, description: withoutIcons(description), act };
}

/** Switches the commit that edits are compared with. */

import * as vscode from "vscode";
import type { Baselines } from "./baselines";
import { notify } from "./notices";
import { run } from "./programs";
import { ask, type Choice, choose, separator } from "./prompt";
import { activeFolder, workspaceFolders } from "./settings";
import { withoutIcons } from "./text";

const TITLE = "Switch the baseline";

export async function switchBaseline(baselines: Baselines): Promise<void> {
  const folder = activeFolder();
  if (!folder || !(await git(folder, "rev-parse", "--verify", "HEAD"))) {
    void notify("news", "Choosing a baseline needs a git repository with a commit.");
    return;
  }
  const current = baselines.chosenFor(folder);
  const choice = (icon: string, ref: string, description: string): Choice => ({
    label: `$(${ref === current ? "check" : icon}) ${withoutIcons(ref) || "The project's default"}`,
    description: withoutIcons(description),
    act: () => setBaseline(baselines, folder, ref),
  });
  const [commits, branches] = await Promise.all([recentCommits(folder), otherBranches(folder)]);
  await choose(TITLE, "Compare the saved code with…", [
    choice("home", "", "HEAD, unless a setting names another"),
    choice("git-commit", "HEAD", "edits that are not committed yet"),
    ...(commits.length > 1 ? [choice("git-commit", "HEAD~1", "the last commit too")] : []),
    {
      label: "$(edit) Another ref…",
      description: withoutIcons(current),
      act: () => askForRef(baselines, folder, current),
    },
    separator("branches"),
    ...branches.map((branch) => choice("git-branch", `${branch}...`, `everything since this branch left ${branch}`)),
    separator("commits"),
    ...commits.map(([hash = "", subject = ""]) => choice("git-commit", hash, subject)),
  ]);
}

async function askForRef(baselines: Baselines, folder: vscode.Uri, current: string): Promise<void> {
  const ref = await ask({
    title: TITLE,
    prompt: "A branch, tag or commit. End it with ... for its merge base with HEAD.",
    value: current,
    errorIn: async (typed) => {
      const name = typed.replace(/\.\.\.$/, "");
      const commit = await git(folder, "rev-parse", "--verify", "--end-of-options", `${name}^{commit}`);
      return commit ? undefined : `git knows no commit named ${name}.`;
    },
  });
  if (ref) {
    await setBaseline(baselines, folder, ref);
  }
}

/** A repository has one baseline, so all of its folders get it. */
async function setBaseline(baselines: Baselines, chosen: vscode.Uri, ref: string): Promise<void> {
  const folders = workspaceFolders();
  const [root, ...roots] = await Promise.all(
    [chosen, ...folders].map((folder) => git(folder, "rev-parse", "--show-toplevel")),
  );
  await baselines.choose(
    folders.filter((_, index) => roots[index] === root),
    ref,
  );
}

async function recentCommits(folder: vscode.Uri): Promise<string[][]> {
  const log = await git(folder, "log", "--max-count=10", "--no-show-signature", "--format=%h%x09%s");
  return log.split("\n").map((line) => line.split("\t"));
}

async function otherBranches(folder: vscode.Uri): Promise<string[]> {
  const format = "--format=%(if)%(HEAD)%(then)%(else)%(refname:short)%(end)";
  const names = await git(folder, "for-each-ref", "--sort=-committerdate", format, "refs/heads", "refs/remotes");
  const isTrunk = (name: string) => Number(/^(main|master)$/.test(name));
  return names
    .split("\n")
    .filter((name) => name && !name.endsWith("/HEAD"))
    .sort((one, other) => isTrunk(other) - isTrunk(one))
    .slice(0, 8);
}

/** Empty when git fails. */
function git(folder: vscode.Uri, ...args: string[]): Promise<string> {
  return run("git", args, folder.fsPath).catch(() => "");
}

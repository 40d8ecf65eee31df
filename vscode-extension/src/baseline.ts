/** Switches the commit that edits are compared with. */

import * as vscode from "vscode";
import { run } from "./programs";
import { ask, type Choice, choose, separator } from "./prompt";
import { activeFolder, settingsOf, workspaceFolders } from "./settings";
import { withoutIcons } from "./text";

const TITLE = "Switch the baseline";

export async function switchBaseline(): Promise<void> {
  const folder = activeFolder();
  if (!folder || !(await git(folder, "rev-parse", "--verify", "HEAD"))) {
    void vscode.window.showInformationMessage("probemark: Choosing a baseline needs a git repository with a commit.");
    return;
  }
  const current = settingsOf(folder).get<string>("baseline", "");
  const choice = (icon: string, ref: string, description: string): Choice => ({
    label: `$(${ref === current ? "check" : icon}) ${withoutIcons(ref) || "The project's default"}`,
    description: withoutIcons(description),
    act: () => setBaseline(folder, ref),
  });
  const [commits, branches] = await Promise.all([recentCommits(folder), otherBranches(folder)]);
  await choose(TITLE, "Compare the saved code with…", [
    choice("home", "", "HEAD, unless [tool.probemark] names another"),
    choice("git-commit", "HEAD", "edits that are not committed yet"),
    ...(commits.length > 1 ? [choice("git-commit", "HEAD~1", "the last commit too")] : []),
    { label: "$(edit) Another ref…", description: withoutIcons(current), act: () => askForRef(folder, current) },
    separator("branches"),
    ...branches.map((branch) => choice("git-branch", `${branch}...`, `everything since this branch left ${branch}`)),
    separator("commits"),
    ...commits.map(([hash = "", subject = ""]) => choice("git-commit", hash, subject)),
  ]);
}

async function askForRef(folder: vscode.Uri, current: string): Promise<void> {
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
    await setBaseline(folder, ref);
  }
}

/** A repository has one baseline, so all of its folders get it. */
async function setBaseline(chosen: vscode.Uri, ref: string): Promise<void> {
  const rootOf = (folder: vscode.Uri) => git(folder, "rev-parse", "--show-toplevel");
  const root = await rootOf(chosen);
  for (const folder of workspaceFolders()) {
    if ((await rootOf(folder)) === root) {
      const settings = settingsOf(folder);
      const wider = settings.inspect<string>("baseline");
      const isInherited = wider?.globalValue || (vscode.workspace.workspaceFile && wider?.workspaceValue);
      await settings.update(
        "baseline",
        ref || isInherited ? ref : undefined,
        vscode.ConfigurationTarget.WorkspaceFolder,
      );
    }
  }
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
    .filter(Boolean)
    .sort((one, other) => isTrunk(other) - isTrunk(one))
    .slice(0, 8);
}

/** Empty when git fails. */
function git(folder: vscode.Uri, ...args: string[]): Promise<string> {
  return run("git", args, folder.fsPath).catch(() => "");
}

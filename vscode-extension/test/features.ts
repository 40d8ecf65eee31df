/** The commands that ask a model, a solver or the tests, each from the palette or a menu. */

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import path from "node:path";
import { after, before, describe } from "node:test";
import { KEY, mintingSteps, REPLY, STUB } from "./minting";
import { type ModelServer, startModelServer } from "./modelServer";
import { commitAll, write, writeJson } from "./projects";
import { editor, SERVER, steps } from "./steps";
import { appears, disappears, type Workbench } from "./workbench";

const FARES = `def fare(minutes: int) -> int:
    total = 0
    total = total + minutes * 15
    return total


def per_rider(cents: int, riders: int) -> int:
    return cents // riders
`;

export function describeFeatures(): void {
  describe("a project with a stub", () => {
    const root = path.join(editor.scratch, "minutes");
    let model: ModelServer;
    let window: Workbench;
    const step = steps(() => window);

    before(async () => {
      write(path.join(root, "rides.py"), STUB);
      write(path.join(root, "fares.py"), FARES);
      write(path.join(root, "check.py"), "from fares import fare\n\nassert fare(31) == 465\n");
      const crash = spawnSync("python3", ["-B", "-c", "import fares; fares.per_rider(9, 0)"], { cwd: root });
      write(path.join(root, "crash.txt"), crash.stderr.toString());
      // If a workspace could choose the model, this would break every request.
      writeJson(path.join(root, ".vscode/settings.json"), {
        "probemark.model.backend": "command",
        "probemark.budget": 0.5,
      });
      cpSync("../examples/policy", root, { recursive: true, filter: (file) => !file.includes("__pycache__") });
      commitAll(root);
      model = await startModelServer(editor.scratch, [REPLY]);
      editor.configure({ "probemark.model.baseUrl": model.url });
      await editor.installStandIns("models");
      window = await editor.open("folder", root, path.join(root, "rides.py"));
    });

    after(async () => {
      await window.page.close();
      model.stop();
    });

    step("takes a key, and starts the server again", async (ui) => {
      await appears(ui.status("probemark: off"));
      await ui.openSidebar();
      await ui.trust();
      await appears(ui.lens("Mint"));
      await editor.restartedBy(ui, async () => {
        await ui.run("probemark: Set the Anthropic API Key");
        await ui.answer("secret storage", KEY);
      });
    });

    mintingSteps(step, root, () => model);

    step("rewrites a function towards a goal", async (ui) => {
      write(
        path.join(editor.scratch, "reply.txt"),
        "```python\ndef fare(minutes: int) -> int:\n    return 15 * minutes\n```",
      );
      await ui.openFile("fares.py");
      await appears(ui.lens("not edited"));
      await ui.run("probemark: Rewrite with a Language Model");
      await ui.answer("The goal", "one line, please");
      await appears(ui.find(".view-line", "return 15 * minutes"));
      assert.match(readFileSync(path.join(editor.scratch, "prompt.txt"), "utf8"), /one line, please/);
      await ui.page.keyboard.press("Control+s");
    });

    step("proves the rewrite from the sidebar", async (ui) => {
      await ui.pressInRow(
        ui.row("Changes", /^fare\s*same: no difference/),
        "Prove",
        ui.toast("fare: proved for all inputs"),
      );
    });

    step("supposes a value, and shows the report", async (ui) => {
      await ui.run("Notifications: Clear All Notifications");
      await ui.goTo(6, 5);
      await ui.run("probemark: Suppose a Value");
      await ui.answer("name=value", "nobody=0");
      await appears(ui.find(".quick-input-box .monaco-inputbox.error"));
      await ui.type("riders=0");
      await appears(ui.report("suppose per_rider", "ZeroDivisionError"));
      await ui.photograph("suppose");
      await ui.closeTab("suppose per_rider");
    });

    step("explains a selected traceback", async (ui) => {
      await ui.openFile("crash.txt");
      await ui.page.keyboard.press("Control+a");
      await ui.run("probemark: Explain a Traceback");
      await appears(ui.report("explain", "per_rider("));
      await appears(ui.lens("Repair this crash"));
      await appears(ui.find(".squiggly-warning"));
      await appears(ui.row("Changes", /^per_rider\s*crashes/));
      await ui.photographInBothThemes("explain");
      await ui.closeTab("explain");
    });

    step("repairs the explained crash with one click", async (ui) => {
      await ui.pressInToast("ZeroDivisionError", "Repair");
      await appears(ui.find(".view-line", "if riders == 0:"));
      await ui.closeTab("repair per_rider");
      await ui.pressInToast("not saved yet", "Save");
      await disappears(ui.lens("Repair this crash"));
    });

    step("learns inputs from a test command", async (ui) => {
      await ui.run("probemark: Learn Inputs from the Tests");
      await ui.answer("runs the tests", "python check.py");
      await appears(ui.toast("1 call"));
    });

    step("marks a saved policy where the code departs from it", async (ui) => {
      await ui.openFile("discount.toml");
      await ui.retypeAndSave(3, "# Saved.");
      await appears(ui.find(".squiggly-warning, .squiggly-error"));
      await ui.photograph("policy");
      // The function is a person's, and departs from the policy.
      await ui.fromLightBulb("Build an application", ui.toast("Nothing was written"));
      await ui.photograph("policy-application");
    });

    step("repairs a violated function from the sidebar", async (ui) => {
      const call = ["--call", "fare(2)", "--expect", "30"];
      execFileSync(SERVER, ["witness", "add", "fares.py:fare", ...call], { cwd: root, env: editor.environment() });
      await ui.openFile("fares.py");
      await ui.retypeAndSave(2, "return 15 + minutes");
      await ui.pressInRow(
        ui.row("Changes", /^fare\s*witness violated/),
        "Repair",
        ui.report("repair fare", "is repaired"),
      );
      await ui.photograph("repair");
      await ui.closeTab("repair fare");
      await appears(ui.find(".view-line", "total + minutes * 15"));
    });
  });
}

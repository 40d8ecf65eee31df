/** The situations in which a screen could say the opposite of what happened. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { after, before, describe } from "node:test";
import { commitAll, gitIn, replaceIn, write, writeJson } from "./projects";
import { editor, SERVER, steps } from "./steps";
import { appears, disappears, eventually, type Workbench } from "./workbench";

const SHOP = `import functools
import zlib


def fee(cents: int) -> int:
    return cents // 10


@functools.cache
def shipping(grams: int) -> int:
    return 500 if grams > 1000 else 200


def total(cents: int) -> int:
    return cents + fee(cents)


def voucher(code: str) -> int:
    if zlib.crc32(code.encode()) == 907060871:
        return 100
    return 0


def legacy() -> str:
    return "as it always was"
`;
const [FEE_LINE, DECORATOR_LINE, VOUCHER_LINE] = [6, 9, 18];
const HOVER_MS = 4000;

export function describeNewcomer(): void {
  describe("a newcomer's shop", () => {
    const root = path.join(editor.scratch, "shop");
    const file = path.join(root, "shop.py");
    let ui: Workbench;
    const step = steps(() => ui);
    const clear = () => ui.run("Notifications: Clear All Notifications");

    before(async () => {
      write(file, SHOP);
      const settings = { "probemark.budget": 0.5, "standIn.debugpy": path.join(path.dirname(SERVER), "python") };
      writeJson(path.join(root, ".vscode/settings.json"), settings);
      commitAll(root);
      editor.setServerPath(SERVER);
      await editor.installStandIns("debugpy");
      ui = await editor.open("folder", root, file);
    });

    after(() => ui.page.close());

    step("acts on the function whose decorator has the cursor, and takes statements before the call", async () => {
      await appears(ui.status("probemark: off"));
      await ui.openSidebar();
      await ui.trust();
      await appears(ui.lens("not edited"));
      await ui.goTo(DECORATOR_LINE, 1);
      await ui.run("probemark: Witness an Input");
      await appears(ui.find(".quick-input-title", "of shipping"));
      await ui.answer("A call", "fee(1)");
      await ui.answer("never runs shipping", "grams = 2 * 600; shipping(grams)");
      await ui.pick("is right");
      await appears(ui.row("Witnesses", "grams = 2 * 600; shipping(grams)"));
    });

    step("asks to save before it runs a function with unsaved changes", async () => {
      await ui.goTo(FEE_LINE, 5);
      await ui.retypeRest("return cents // 5");
      await appears(ui.lens("edited: checked when you save"));
      await ui.run("probemark: Witness an Input");
      await ui.pressInToast("has unsaved changes", "Save and Continue");
      await ui.answer("A call", "fee(50)");
      await ui.pick("10");
      await appears(ui.row("Witnesses", /^fee\(50\)\s*→ 10/));
    });

    step("undoes the action of the notification that is pressed", async () => {
      await ui.pressInToast("Witnessed grams", "Undo");
      await disappears(ui.row("Witnesses", "shipping"));
      await appears(ui.row("Witnesses", "fee(50)"));
      await clear();
    });

    step("shows the table first in the hover, and the callers after it", async () => {
      await ui.settled();
      const hover = ui.find(".monaco-hover", "It also changes total");
      await eventually(async () => {
        await ui.page.mouse.move(0, 0);
        await ui.find(".view-line", "def fee").hover({ position: { x: 45, y: 8 } });
        await hover.first().waitFor({ timeout: HOVER_MS });
      });
      assert.match(await hover.first().innerText(), /^(?!.*total.*Input).*Input.*It also changes.*address/s);
      await ui.photograph("hover");
      await ui.page.mouse.move(0, 0);
    });

    step("stops a real debugger on the call, from where it steps into the function", async () => {
      await ui.pressInRow(ui.row("Changes", /^fee\(/), "Debug This Input", ui.find(".tab", "probemark_input.py"));
      assert.match(await ui.lineOfTheDebugger("probemark_input.py"), /^_result = \(fee\(\d+\)\)$/);
      await ui.page.keyboard.press("F11");
      assert.equal(await ui.lineOfTheDebugger("shop.py"), "return cents // 5");
      await ui.photograph("debug");
      await ui.page.keyboard.press("Shift+F5");
      await disappears(ui.find(".debug-top-stack-frame-line"));
      await ui.closeTab("probemark_input.py");
      await ui.run("View: Hide Panel");
      await ui.openSidebar();
    });

    step("shows an accepted file as such, and reopens it after a restart", async () => {
      await ui.pressInRow(
        ui.row("Changes", /^shop\.py/),
        "Accept These Changes",
        ui.row("Changes", /^Changes accepted/),
      );
      await editor.restartedBy(ui, () => ui.run("probemark: Restart the Server"));
      await appears(ui.lens("changes accepted"));
      await ui.photograph("accepted");
      await ui.pressInRow(
        ui.row("Changes", /^Changes accepted\s*fee/),
        "Reopen These Changes",
        ui.row("Changes", /^fee\s*changed/),
      );
      await clear();
    });

    step("begins with what a reach did not reach, and lists stored inputs", async () => {
      await ui.goTo(VOUCHER_LINE, 6);
      await ui.fromLightBulb("Reach the unreached code", ui.toast("No input was stored"));
      assert.match(await ui.toast("No input was stored").innerText(), /^Not reached: line 20\./m);
      await ui.pickFromLens("changed (uses fee): total(");
      await ui.pick("before");
      await ui.pick("Keep this input");
      await appears(ui.row("Witnesses", /^total\(\d+\)\s*kept/));
      await ui.photographInBothThemes("stored");
      await clear();
    });

    step("shows a removed function as the baseline has it, and a new one that crashes", async () => {
      replaceIn(file, 'def legacy() -> str:\n    return "as it always was"', "def net(cents):\n    return cent - 1");
      await appears(ui.row("Changes", /^net\s*crashes/));
      await ui.row("Changes", /^legacy\s*removed/).click();
      await appears(ui.report("legacy in the baseline", "as it always was"));
      await ui.closeTab("legacy in the baseline");
    });

    step("offers the way out at the first mint without a model", async () => {
      replaceIn(
        file,
        "def net(cents):\n    return cent - 1",
        'def net(cents: int) -> int:\n    """Without tax."""\n    ...',
      );
      await ui.pickFromLens("Mint: write it", ui.toast("needs a language model"));
      await ui.photograph("no-model");
      await appears(ui.toast("needs a language model").getByRole("button", { name: "Set an API Key" }));
      await ui.pressInToast("needs a language model", "Choose Another Model");
      await appears(ui.find(".settings-editor .setting-item-label", "Backend"));
      await ui.page.getByRole("button", { name: "Close Modal Editor" }).click();
    });

    step("says everywhere that nothing is checked once the baseline is gone", async () => {
      gitIn(root)("branch", "release");
      await ui.status("probemark").click();
      await ui.pick("release...");
      await appears(ui.status("since release"));
      gitIn(root)("branch", "--delete", "release");
      write(file, `${readFileSync(file, "utf8")}\nLIMIT = 1\n`);
      await appears(ui.status("not checking"));
      await appears(ui.view("Changes").getByText("Nothing is being checked. git knows no commit"));
      await ui.goTo(1, 1);
      await appears(ui.lens("probemark is not checking anything"));
      await appears(ui.row("Witnesses", "fee(50)"));
      await ui.photographInBothThemes("blocked");
      await ui.pressInToast("not checking anything", "Switch Baseline");
      await ui.pick("The project's default");
      await appears(ui.row("Changes", /^fee\s*changed/));
    });
  });
}

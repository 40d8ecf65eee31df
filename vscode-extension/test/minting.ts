/** The mint wizard, with the extension's own server, the real SDK and stand-ins for the models. */

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import type { ModelServer } from "./modelServer";
import { write } from "./projects";
import { editor, type Step } from "./steps";
import { appears, eventually, type Workbench } from "./workbench";

export const KEY = "a-key-for-the-stand-in";
export const REPLY = readFileSync("../tests/minutes_reply.md", "utf8");
export const STUB = `"""What a ride costs."""

RATE = 15
UNLOCK_FEE = 100
DAILY_CAP = 1500
LOST_BIKE_FEE = 120_000


def minutes(seconds: int) -> int:
    """The length of a ride in whole minutes."""
    ...
`;
const TYPED = STUB.replace("RATE = 15", "RATE = 15  # A minute.");
const MINTED = TYPED.replace("RATE", "import math\nfrom fractions import Fraction\n\nRATE").replace(
  "...",
  "return math.ceil(Fraction(seconds, 60))",
);

/** The right result for the question of that number, or undefined once the code is written. */
async function rightResult(ui: Workbench, number: number): Promise<string | undefined> {
  const title = ui.find(".quick-input-title", `question ${number}:`);
  await appears(title.or(ui.toast("Minted minutes")));
  const seconds = (await title.count()) ? /minutes\((-?\d+)\)/.exec(await title.innerText())?.[1] : undefined;
  return seconds && String(Math.ceil(Number(seconds) / 60));
}

async function answerFrom(ui: Workbench, first: number): Promise<void> {
  for (let number = first, result; (result = await rightResult(ui, number)); number++) {
    await ui.find(".quick-input-list .label-name", new RegExp(`^${result}$`)).click();
  }
}

export function mintingSteps(step: Step, root: string, model: () => ModelServer): void {
  const witnesses = () =>
    readdirSync(path.join(root, ".probemark"), { recursive: true, encoding: "utf8" }).filter((file) =>
      /^witnesses.*json$/.test(file),
    );
  const saved = async (ui: Workbench, file: string, check: (text: string) => void) => {
    await ui.page.keyboard.press("Control+s");
    await eventually(() => check(readFileSync(path.join(root, file), "utf8")));
  };

  step("mints a stub from its lens, with a typed result, a step back, and typing in between", async (ui) => {
    await ui.pickFromLens("Mint");
    const first = await rightResult(ui, 1);
    await appears(ui.find(".quick-input-list", "the model's 4 drafts disagree"));
    await ui.type("1 +");
    await appears(ui.find(".quick-input-list .monaco-list-row", "must be one Python expression"));
    await ui.photograph("mint-refused");
    await ui.type(`${first ?? ""} + 0`);
    await rightResult(ui, 2);
    assert.equal(witnesses().length, 1);
    await ui.photographInBothThemes("mint");
    await ui.find(".quick-input-titlebar").getByRole("button", { name: "Back" }).click();
    await rightResult(ui, 1);
    assert.equal(witnesses().length, 0);

    await ui.find(".view-line", "RATE").click({ position: { x: 650, y: 5 } }); // Beside the quick pick.
    await ui.page.keyboard.type("  # A minute.");
    await answerFrom(ui, 1);
    await ui.photograph("minted");
    await saved(ui, "rides.py", (text) => assert.equal(text, MINTED));
    assert.deepEqual(model().keys(), [KEY]);
    assert.ok(existsSync(path.join(root, "test_minutes_witness.py")));
  });

  step("takes the code and its imports back with one undo", async (ui) => {
    await ui.page.keyboard.press("Control+z");
    await saved(ui, "rides.py", (text) => assert.equal(text, TYPED));
  });

  step("cancels VS Code's own model, and mints from nothing with it", async (ui) => {
    const beside = (name: string) => path.join(root, "..", name);
    await ui.run("View: Close All Editors");
    await ui.run("Notifications: Clear All Notifications");
    await editor.restartedBy(ui, () => editor.configure({ "probemark.model.backend": "editor" }));
    await ui.run("probemark: Mint a Function");
    await ui.answer("What it should do", "Minutes, counting one that has begun.");
    await ui.answer("Its signature", "minutes(seconds: int) -> int");
    await ui.answer("The file for it", "clock.py");
    await appears(ui.find(".quick-input-list", "Getting candidates"));
    await eventually(() => assert.match(readFileSync(beside("prompt.txt"), "utf8"), /one that has begun/));
    await ui.page.mouse.move(0, 0); // A tooltip would take the key.
    await ui.photograph("mint-working");
    await ui.page.keyboard.press("Escape");
    await appears(ui.toast("Stopped minting minutes"));

    write(beside("reply.txt"), REPLY);
    await ui.run("probemark: Mint a Function");
    for (const recalled of ["What it should do", "Its signature"]) {
      await appears(ui.find(".quick-input-message", recalled));
      await ui.page.keyboard.press("Enter");
    }
    await answerFrom(ui, 1);
    await saved(ui, "clock.py", (text) => assert.match(text, /^import math\n.*begun\."""\n {4}return math\.ceil/s));
  });
}

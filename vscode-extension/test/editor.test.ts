/** The packaged extension in a real editor, against the real server. Each step goes on from the one before. */

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { after, before, describe } from "node:test";
import { describeApplications } from "./applications";
import { describeFeatures } from "./features";
import { describeNewcomer } from "./newcomer";
import { commitAll, makeBikeshare, makeService, replaceIn, write, writeJson } from "./projects";
import { editor, SERVER, steps } from "./steps";
import { appears, disappears, eventually, type Workbench } from "./workbench";

const ROUNDING_LINE = 10;

let ui: Workbench;
const step = steps(() => ui);

describe("one folder, in a fresh profile without any probemark setting or program", () => {
  const root = path.join(editor.scratch, "bikeshare");
  const money = path.join(root, "src/bikeshare/money.py");
  const servers = path.join(editor.userData, "User/globalStorage/probemark.probemark/servers");
  const ledgerText = () =>
    readdirSync(path.join(root, ".probemark/witnesses"), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => readFileSync(path.join(entry.parentPath, entry.name), "utf8"))
      .join("\n");

  before(async () => {
    makeBikeshare(root);
    ui = await editor.open("folder", root, money);
  });

  after(() => ui.page.close());

  step("stays off until the workspace is trusted, and then sets up its own server", async () => {
    await appears(ui.status("probemark: off"));
    await ui.openSidebar();
    await appears(ui.find(".sidebar", "stays off until you trust"));
    assert.equal(await ui.lens("").count(), 0);
    await ui.trust();
    await appears(ui.toast("setting up its server"));
    await appears(ui.lens("not edited · pm1:"));
    assert.ok(editor.extensionLog().includes(`Starting ${servers}/`));
    await appears(ui.view("Changes").getByText("No changes to show"));
    await ui.widenSidebar(90);
    await ui.photograph("welcome");
  });

  step("shows a saved edit as a squiggle, a lens, a sidebar entry and a badge", async () => {
    await ui.retypeAndSave(ROUNDING_LINE, "return round(amount, 2)");
    await appears(ui.find(".squiggly-info"));
    await appears(ui.lens("changed: whole_cents(Decimal"));
    await appears(ui.row("Changes", /^whole_cents\(Decimal/));
    await appears(ui.row("Changes", /^Decimal\(.*before$/));
    await appears(ui.row("Changes", /^Decimal\(.*after$/));
    await appears(ui.row("Changes", "changed (uses whole_cents)"));
    await appears(ui.find(".activitybar .badge-content", /^[1-9]$/));
    await appears(ui.status("3 changed"));
    await ui.settled();
    await ui.goTo(ROUNDING_LINE, 5);
    await ui.page.keyboard.press("Control+.");
    await appears(ui.find(".action-widget .monaco-list-row.action", "No caller passes this"));
    await ui.photographInBothThemes("changed");
    await ui.page.keyboard.press("Escape");
  });

  step("shows the two results side by side", async () => {
    await ui
      .row("Changes", /after$/)
      .first()
      .click();
    await appears(ui.find(".monaco-diff-editor .view-line", "Decimal("));
    await ui.closeTab("before ↔ after");
  });

  step("says that the debugger is missing", async () => {
    await ui.pressInRow(
      ui.row("Changes", /^whole_cents\(Decimal/),
      "Debug This Input",
      ui.toast("needs the Python Debugger extension"),
    );
    await ui.run("Notifications: Clear All Notifications");
  });

  step("turns the old result into an error from the light bulb", async () => {
    await ui.goTo(ROUNDING_LINE - 1, 8);
    await ui.fromLightBulb("The old result was right", ui.row("Witnesses", "whole_cents("));
    await appears(ui.find(".squiggly-error"));
    await appears(ui.lens("violated"));
    await appears(ui.row("Witnesses", "whole_cents(").locator(".codicon-error"));
    await appears(ui.status("1 function violates a witness"));
    await ui.settled();
    assert.match(ledgerText(), /whole_cents\(Decimal/);
    await ui.photographInBothThemes("violated");
  });

  step("clears the error when the code is fixed", async () => {
    await ui.retypeAndSave(ROUNDING_LINE, "return amount.quantize(CENT, ROUND_HALF_UP)");
    await disappears(ui.find(".squiggly-error"));
    await appears(ui.lens("no difference in"));
    await appears(ui.row("Witnesses", "whole_cents(").locator(".codicon-pass"));
    await ui.settled();
    await disappears(ui.find(".squiggly-info"));
  });

  step("witnesses a typed input from a lens, rejecting a bad call and taking a correction", async () => {
    await ui.run("Notifications: Clear All Notifications");
    await ui.pickFromLens("no difference in");
    await appears(ui.find(".quick-input-list .monaco-list-row", "holds"));
    await ui.photograph("details");
    await ui.pick("Witness an input");
    await ui.answer("A call", "whole_cents(Decimal('7.125'");
    await appears(ui.find(".quick-input-box .monaco-inputbox.error"));
    await ui.answer("", "whole_cents(Decimal('7.125'))");
    await appears(ui.find(".quick-input-list .monaco-list-row", "Decimal('7.13')"));
    await ui.photograph("confirm");
    await ui.pick("It should return");
    await ui.answer("The right value", "Decimal('7.12')");
    await appears(ui.row("Witnesses", "7.125").locator(".codicon-error"));
    assert.match(ledgerText(), /7\.125/);
  });

  step("undoes an answer, and removes a witness", async () => {
    await ui.pressInToast("Witnessed whole_cents", "Undo");
    await disappears(ui.row("Witnesses", "7.125"));
    await disappears(ui.find(".squiggly-error"));
    await ui.pressInRow(
      ui.row("Witnesses", "whole_cents("),
      "Remove This Witness",
      ui.view("Witnesses").getByText("A witness pins"),
    );
  });

  step("marks unreached lines, and lists their target as unverified", async () => {
    await ui.run("Notifications: Clear All Notifications");
    const guard = "    if CENT > VAT_RATE:\n        return net\n";
    replaceIn(money, "    return whole_cents(net", `${guard}    return whole_cents(net`);
    await appears(ui.row("Unverified", /^vat\s*no input ran the edit/));
    await eventually(async () => {
      const marks = ui.find(".glyph-margin-widgets > div");
      const images = await marks.evaluateAll((all) => all.map((mark) => getComputedStyle(mark).backgroundImage));
      assert.equal(images.filter((image) => image.includes("unreached")).length, 1);
    });
    await ui.settled();
    await ui.photograph("unreached");
  });

  step("finds a committed edit after the baseline is switched from the status bar", async () => {
    commitAll(root);
    await appears(ui.view("Changes").getByText("No changes to show"));
    await disappears(ui.row("Unverified", "vat"));
    await ui.status("probemark").click();
    await appears(ui.find(".quick-input-list .monaco-list-row", "HEAD~1"));
    await ui.photograph("baseline");
    await ui.pick("Another ref");
    await ui.answer("A branch", "nowhere");
    await ui.answer("git knows no commit named nowhere", "HEAD~1");
    await appears(ui.status("since HEAD~1"));
    await appears(ui.row("Unverified", "vat"));
    assert.ok(!existsSync(path.join(root, ".vscode")));
    await ui.status("probemark").click();
    await ui.pick("The project's default");
    await disappears(ui.row("Unverified", "vat"));
  });

  step("has a walkthrough", async () => {
    await ui.run("probemark: Get Started");
    await appears(ui.find(".getting-started-step", "Say which result is right"));
    await ui.photograph("walkthrough");
    await ui.closeTab("Walkthrough");
  });

  step("says that a named server is missing, and goes back to the one that it set up", async () => {
    editor.setServerPath(path.join(editor.scratch, "nothing"));
    await appears(ui.toast("There is no program at"));
    await appears(ui.status("not running"));
    await disappears(ui.lens(""));
    editor.setServerPath("");
    await appears(ui.lens("not edited · pm1:"));
    assert.equal(readdirSync(servers).length, 1);
  });
});

describe("two folders of one repository", () => {
  const root = path.join(editor.scratch, "services");
  const [api, jobs] = [path.join(root, "api"), path.join(root, "jobs")];
  const select = (folder: string, owner: string) =>
    writeJson(path.join(folder, ".vscode/settings.json"), { "standIn.selected": path.join(owner, ".venv/bin/python") });

  before(async () => {
    makeService(api, 100);
    makeService(jobs, 700);
    select(api, api);
    select(jobs, jobs);
    commitAll(root);
    replaceIn(path.join(api, "price.py"), "return RATE", "return RATE + 1");
    replaceIn(path.join(jobs, "price.py"), "return RATE", "return RATE + 2");
    const workspace = path.join(root, "services.code-workspace");
    write(workspace, JSON.stringify({ folders: [{ path: "api" }, { path: "jobs" }] }));
    editor.setServerPath(SERVER);
    await editor.installStandIns("python");
    ui = await editor.open("workspace", workspace, path.join(api, "price.py"));
  });

  after(() => ui.page.close());

  step("runs each folder in its own environment", async () => {
    await appears(ui.status("probemark: off"));
    await ui.openSidebar();
    await ui.trust();
    await appears(ui.row("Changes", /^101\s*after/));
    await appears(ui.row("Changes", /^702\s*after/));
  });

  step("follows the interpreter that is selected in the Python extension", async () => {
    select(api, jobs);
    await appears(ui.row("Changes", /^701\s*after/));
    await disappears(ui.row("Changes", /^101\s*after/));
  });

  step("answers a difference from a lens", async () => {
    await ui.pickFromLens("changed");
    await ui.pick("before 700, after 701");
    await ui.pick("Keep this input");
    await appears(ui.toast("Kept price()"));
  });

  step("witnesses the new result from the sidebar", async () => {
    await ui.pressInRow(
      ui.row("Changes", /^price\(\)/),
      "Witness This Input",
      ui.row("Witnesses", "701").locator(".codicon-pass"),
    );
    await appears(ui.row("Changes", /^price\(\)\s*witnessed/));
    await appears(ui.find(".activitybar a[aria-label^='probemark'][aria-label*='1 change to review']"));
  });

  step("accepts the changes of a file", async () => {
    await ui.pressInRow(
      ui.row("Changes", /^price\.py\s*jobs/),
      "Accept These Changes",
      ui.row("Changes", /^Changes accepted/),
    );
    await disappears(ui.row("Changes", /^702\s*after/));
  });
});

describeNewcomer();
describeFeatures();
describeApplications();

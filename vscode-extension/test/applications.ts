/** Projects that need more than the standard library. They run in probemark's own environment, which has it all. */

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import path from "node:path";
import { after, before, describe } from "node:test";
import { commitAll, write } from "./projects";
import { editor, SERVER, steps } from "./steps";
import { appears, eventually, type Workbench } from "./workbench";

const QUERY_LINE = 36;
const HOVER_MS = 4000;

function copyExample(root: string): void {
  const example = path.join("../examples", path.basename(root));
  cpSync(example, root, { recursive: true, filter: (file) => !file.includes("__pycache__") });
  const python = JSON.stringify(path.join(path.dirname(SERVER), "python"));
  write(path.join(root, "pyproject.toml"), `[tool.probemark]\npython = ${python}\n`);
  commitAll(root);
  editor.setServerPath(SERVER);
}

export function describeApplications(): void {
  describe("a web application", () => {
    const root = path.join(editor.scratch, "invoices");
    let ui: Workbench;
    const step = steps(() => ui);

    before(async () => {
      copyExample(root);
      ui = await editor.open("folder", root, path.join(root, "invoices.py"));
    });

    after(() => ui.page.close());

    step("tells on save which request now gets another answer", async () => {
      await appears(ui.status("probemark: off"));
      await ui.openSidebar();
      await ui.trust();
      await appears(ui.lens("not edited"));
      await ui.retypeAndSave(QUERY_LINE, "invoice = db.session.get(Invoice, number)");
      await appears(ui.find(".squiggly-info"));
      await ui.page.keyboard.press("Control+Shift+m");
      await appears(ui.find(".markers-panel .monaco-list-row", "(invoice[1] has owner=bob) was 404, now 200"));
      await appears(ui.row("Changes", /^GET \/invoices\/1 as ann/));
      await ui.settled();
      await ui.photograph("request");
    });
  });

  describe("a notebook", () => {
    const root = path.join(editor.scratch, "rides");
    let ui: Workbench;
    const step = steps(() => ui);

    before(async () => {
      copyExample(root);
      ui = await editor.open("folder", root, path.join(root, "rides.py"));
    });

    after(() => ui.page.close());

    step("marks the edited cell on save, and shows the tables", async () => {
      await appears(ui.status("probemark: off"));
      await ui.openSidebar();
      await ui.trust();
      await appears(ui.lens("not edited"));
      await ui.openNotebook("report.ipynb");
      const cell = ui.find(".notebook-editor .code-cell-row", "def long_rides");
      await appears(cell.locator(".codelens-decoration", { hasText: "not edited" }));
      await cell.locator(".view-line", { hasText: ">= minutes" }).click();
      await ui.retypeLineAndSave('long = rides[rides["minutes"] > minutes]');
      await appears(cell.locator(".squiggly-info"));
      assert.equal(await ui.find(".notebook-editor .squiggly-info").count(), 1);
      await appears(ui.row("Changes", /^long_rides\(rides/));
      await ui.settled();
      await eventually(async () => {
        await ui.page.mouse.move(0, 0);
        await cell.locator(".squiggly-info").hover({ force: true });
        await ui.find(".monaco-hover table", "◀").first().waitFor({ timeout: HOVER_MS });
      });
      await ui.photograph("notebook");
    });
  });
}

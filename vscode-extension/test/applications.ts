/** Projects that need more than the standard library. They run in probemark's own environment, which has it all. */

import { cpSync } from "node:fs";
import path from "node:path";
import { after, before, describe } from "node:test";
import { commitAll, write } from "./projects";
import { editor, SERVER, steps } from "./steps";
import { appears, type Workbench } from "./workbench";

const QUERY_LINE = 36;

export function describeApplications(): void {
  describe("a web application", () => {
    const root = path.join(editor.scratch, "invoices");
    let ui: Workbench;
    const step = steps(() => ui);

    before(async () => {
      cpSync("../examples/invoices", root, { recursive: true, filter: (file) => !file.includes("__pycache__") });
      const python = JSON.stringify(path.join(path.dirname(SERVER), "python"));
      write(path.join(root, "pyproject.toml"), `[tool.probemark]\npython = ${python}\n`);
      commitAll(root);
      editor.setServerPath(SERVER);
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
}

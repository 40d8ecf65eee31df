/** What a user does in the editor's window. */

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { Locator, Page } from "playwright-core";

export const PATIENCE_MS = 90_000;
const ATTEMPT_MS = 4000;
const OUTCOME_MS = 40_000; // Long, so that a slow answer is not taken for a swallowed click.
const REDRAW_MS = 500;

export async function eventually<T>(attempt: () => T | Promise<T>): Promise<T> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) {
        throw error;
      }
      await sleep(200);
    }
  }
}

export const appears = (locator: Locator) => locator.first().waitFor();
export const disappears = (locator: Locator) => locator.first().waitFor({ state: "detached" });

export class Workbench {
  constructor(readonly page: Page) {}

  find(selector: string, hasText?: string | RegExp): Locator {
    return this.page.locator(selector, { hasText }).filter({ visible: true });
  }

  lens(text: string): Locator {
    return this.find(".codelens-decoration > *", text);
  }

  status(text: string): Locator {
    return this.find(".statusbar-item[id='probemark.probemark.status']", text);
  }

  toast(text: string): Locator {
    return this.find(".notification-toast", text);
  }

  report(title: string, text: string): Locator {
    const group = this.page.locator(".editor-group-container", { has: this.find(".tab.active", title) });
    return group.locator(".view-line", { hasText: text });
  }

  view(name: string): Locator {
    return this.page.locator(".sidebar .pane", { has: this.page.locator(".pane-header .title", { hasText: name }) });
  }

  row(view: string, text: string | RegExp): Locator {
    return this.view(view).getByRole("treeitem").filter({ hasText: text });
  }

  /** Rows are redrawn as results come in, which hides their buttons again and can swallow a click. */
  async pressInRow(row: Locator, button: string, outcome: Locator): Promise<void> {
    await appears(row);
    await sleep(REDRAW_MS);
    await this.settled();
    await sleep(REDRAW_MS);
    let hasPressed = false;
    await eventually(async () => {
      if (!hasPressed || !(await outcome.count())) {
        await row.first().hover({ timeout: ATTEMPT_MS });
        await row.first().getByRole("button", { name: button }).click({ timeout: ATTEMPT_MS });
        hasPressed = true;
      }
      await outcome.first().waitFor({ timeout: OUTCOME_MS });
    });
  }

  /** A lens that is being redrawn, or is left from a server that has stopped, swallows a click. */
  async pickFromLens(text: string, list = this.find(".quick-input-widget")): Promise<void> {
    await eventually(async () => {
      if (!(await list.count())) {
        await this.lens(text).first().click({ timeout: ATTEMPT_MS });
      }
      await list.waitFor({ timeout: ATTEMPT_MS });
    });
  }

  async pressInToast(text: string, button: string): Promise<void> {
    await this.toast(text).first().getByRole("button", { name: button, exact: true }).click();
  }

  /** The server shows progress for as long as a check runs. */
  async settled(): Promise<void> {
    await disappears(this.find(".statusbar-item", /probemark:\scheck/));
  }

  async openSidebar(): Promise<void> {
    await this.page.locator(".activitybar a[aria-label^='probemark']").first().click({ force: true }); // Under its badge.
  }

  async widenSidebar(pixels: number): Promise<void> {
    const box = await this.find(".part.sidebar").boundingBox();
    assert.ok(box);
    await this.page.mouse.move(box.x + box.width, box.y + 100);
    await this.page.mouse.down();
    await this.page.mouse.move(box.x + box.width + pixels, box.y + 100);
    await this.page.mouse.up();
  }

  async trust(): Promise<void> {
    await this.find(".sidebar").getByRole("button", { name: "Manage Workspace Trust" }).click();
    await this.find(".workspace-trust-editor")
      .getByRole("button", { name: /^Trust(?! Parent)/ })
      .first()
      .click();
    await disappears(this.status("off"));
    await this.page.getByRole("button", { name: "Close Modal Editor" }).click();
  }

  async openFile(name: string): Promise<void> {
    await this.fromPalette("", name);
    // The tab comes first, and keys that are pressed before the text is there are lost.
    await appears(this.find(`.monaco-editor.focused[data-uri$="${name}"] .view-line`));
  }

  async openNotebook(name: string): Promise<void> {
    await this.fromPalette("", name);
    await appears(this.find(".notebook-editor .view-line"));
  }

  async closeTab(title: string): Promise<void> {
    await this.find(".tab", title).getByRole("button", { name: "Close" }).click();
    await disappears(this.find(".tab", title));
  }

  async run(command: string): Promise<void> {
    await this.fromPalette(">", command);
  }

  /** The palette lists what there was when it opened, which lacks the commands of a server that is starting. */
  private async fromPalette(prefix: string, entry: string): Promise<void> {
    const row = this.find(".quick-input-list .monaco-list-row", entry).first();
    await eventually(async () => {
      await this.page.keyboard.press("F1");
      await this.find(".quick-input-box input").fill(prefix + entry, { timeout: ATTEMPT_MS });
      await row.waitFor({ timeout: ATTEMPT_MS }).catch(async (error: unknown) => {
        await this.page.keyboard.press("Escape");
        throw error;
      });
    });
    await row.click();
  }

  async pick(text: string): Promise<void> {
    await this.find(".quick-input-list .monaco-list-row", text).first().click();
  }

  async answer(prompt: string, text: string): Promise<void> {
    await appears(this.find(".quick-input-message", prompt));
    await this.type(text);
  }

  async type(text: string): Promise<void> {
    await this.find(".quick-input-box input").fill(text);
    await this.page.keyboard.press("Enter");
  }

  async goTo(line: number, column: number): Promise<void> {
    await this.page.keyboard.press("Control+g");
    await this.find(".quick-input-box input").fill(`:${line}:${column}`);
    await this.pick(`line ${line}`);
  }

  async retypeAndSave(line: number, text: string): Promise<void> {
    await this.goTo(line, 5);
    await this.retypeRestAndSave(text);
  }

  /** The line with the cursor keeps its indentation. */
  async retypeLineAndSave(text: string): Promise<void> {
    await this.page.keyboard.press("End");
    await this.page.keyboard.press("Home");
    await this.retypeRestAndSave(text);
  }

  async retypeRest(text: string): Promise<void> {
    await this.page.keyboard.press("Shift+End");
    await this.page.keyboard.type(text);
    await appears(this.find(".tab.dirty"));
  }

  /** The text of the line that is highlighted, once the debugger has stopped in this file. */
  lineOfTheDebugger(file: string): Promise<string> {
    return eventually(async () => {
      const editor = this.find(`.monaco-editor[data-uri$="${file}"]`);
      const mark = await editor.locator(".debug-top-stack-frame-line").first().boundingBox({ timeout: ATTEMPT_MS });
      for (const line of await editor.locator(".view-line").all()) {
        if (mark && (await line.boundingBox())?.y === mark.y) {
          return (await line.innerText()).replaceAll("\u00a0", " ").trim();
        }
      }
      throw new Error("No line is highlighted.");
    });
  }

  private async retypeRestAndSave(text: string): Promise<void> {
    await this.retypeRest(text);
    await this.page.keyboard.press("Control+s");
    await disappears(this.find(".tab.dirty"));
  }

  /** Returns the menu's row. The bulb comes when the cursor moves, and holds the actions of that moment. */
  private openLightBulb(title: string): Promise<Locator> {
    return eventually(async () => {
      for (const key of ["Escape", "ArrowRight", "ArrowLeft"]) {
        await this.page.keyboard.press(key);
      }
      // On a line without indentation, it is in the gutter.
      await this.find(".lightBulbWidget, .codicon-gutter-lightbulb").first().click({ timeout: ATTEMPT_MS });
      const row = this.find(".action-widget .monaco-list-row.action", title).first();
      await row.hover({ force: true, timeout: ATTEMPT_MS }); // An overlay swallows clicks until the mouse moves.
      return row;
    });
  }

  /** VS Code drops an open menu's commands when it fetches actions again, so this tries until there is an outcome. */
  async fromLightBulb(title: string, outcome: Locator): Promise<void> {
    await eventually(async () => {
      if (!(await outcome.count())) {
        await (await this.openLightBulb(title)).click({ timeout: ATTEMPT_MS });
        await outcome.first().waitFor({ timeout: 5 * ATTEMPT_MS });
      }
    });
  }

  async photograph(name: string): Promise<void> {
    await this.page.screenshot({ path: `out/screenshots/${name}.png`, animations: "disabled" });
  }

  async photographInBothThemes(name: string): Promise<void> {
    for (const [colorScheme, theme] of [
      ["light", "vs"],
      ["dark", "vs-dark"],
    ] as const) {
      await this.page.emulateMedia({ colorScheme });
      await appears(this.find(`.monaco-workbench.${theme}`));
      await this.photograph(`${name}-${colorScheme}`);
    }
  }
}

/** What a user does in the editor's window. */

import { setTimeout as sleep } from "node:timers/promises";
import type { Locator, Page } from "playwright-core";

export const PATIENCE_MS = 90_000;
const ATTEMPT_MS = 4000;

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
    return this.find(".codelens-decoration a", text);
  }

  status(text: string): Locator {
    return this.find(".statusbar-item[id='probemark.probemark.status']", text);
  }

  toast(text: string): Locator {
    return this.find(".notification-toast", text);
  }

  view(name: string): Locator {
    return this.page.locator(".sidebar .pane", { has: this.page.locator(".pane-header .title", { hasText: name }) });
  }

  row(view: string, text: string | RegExp): Locator {
    return this.view(view).getByRole("treeitem").filter({ hasText: text });
  }

  /** Rows are redrawn as results come in, which hides their buttons again. */
  async pressInRow(row: Locator, button: string): Promise<void> {
    await eventually(async () => {
      await row.first().hover({ timeout: ATTEMPT_MS });
      await row.first().getByRole("button", { name: button }).click({ timeout: ATTEMPT_MS });
    });
  }

  async openSidebar(): Promise<void> {
    await this.page.locator(".activitybar a[aria-label^='probemark']").first().click();
  }

  async trust(): Promise<void> {
    await this.find(".sidebar").getByRole("button", { name: "Manage Workspace Trust" }).click();
    await this.find(".workspace-trust-editor")
      .getByRole("button", { name: /^Trust(?! Parent)/ })
      .first()
      .click();
    await disappears(this.status("off"));
    await this.closeTab("Workspace Trust");
  }

  async closeTab(title: string): Promise<void> {
    await this.find(".tab", title).getByRole("button", { name: "Close" }).click();
    await disappears(this.find(".tab", title));
  }

  async run(command: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.find(".quick-input-box input").fill(`>${command}`);
    await this.pick(command);
  }

  async pick(text: string): Promise<void> {
    await this.find(".quick-input-list .monaco-list-row", text).first().click();
  }

  async answer(prompt: string, text: string): Promise<void> {
    await appears(this.find(".quick-input-message", prompt));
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
    await this.page.keyboard.press("Shift+End");
    await this.page.keyboard.type(text);
    await appears(this.find(".tab.dirty"));
    await this.page.keyboard.press("Control+s");
    await disappears(this.find(".tab.dirty"));
  }

  /** A menu that was opened while results were still coming in is out of date, so this tries again. */
  async fromLightBulb(title: string, outcome: Locator): Promise<void> {
    await eventually(async () => {
      if (!(await outcome.count())) {
        await this.page.keyboard.press("Escape");
        await this.find(".lightBulbWidget, .glyph-margin-widgets [class*='lightbulb']").click({ timeout: ATTEMPT_MS });
        const row = this.find(".action-widget .monaco-list-row.action", title).first();
        await row.hover({ force: true, timeout: ATTEMPT_MS }); // An overlay swallows clicks until the mouse moves.
        await row.click({ timeout: ATTEMPT_MS });
        await outcome.first().waitFor({ timeout: 5 * ATTEMPT_MS });
      }
    });
  }

  async photograph(name: string): Promise<void> {
    await this.page.screenshot({ path: `out/screenshots/${name}.png` });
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

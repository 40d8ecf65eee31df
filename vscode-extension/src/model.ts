/** Which language model the server uses, its key, and VS Code's own models. */

import * as vscode from "vscode";
import type { ModelAnswer, ModelRequest } from "./protocol";
import { messageOf } from "./text";

export const MODEL_SECTION = "probemark.model";
export const KEY_SECRET = "anthropicApiKey";

const NO_MODEL =
  "Set an Anthropic API key, name a command or a server in the settings, or sign in to a chat extension that offers one.";
const REFUSALS: Record<string, string> = {
  NoPermissions: "probemark was not allowed to use VS Code's language model. Try again, and allow it.",
  Blocked: "VS Code's language model refused the request; its quota may be used up. Try again later.",
};

/** These settings have machine scope, so VS Code ignores a workspace's values for them. */
export function modelOptions(): Record<string, unknown> {
  const settings = vscode.workspace.getConfiguration(MODEL_SECTION);
  const values = ["backend", "name", "baseUrl", "command"].map((key) => [key, settings.get<string | string[]>(key)]);
  return Object.fromEntries(values.filter(([, value]) => value?.length)) as Record<string, unknown>;
}

export async function setApiKey(secrets: vscode.SecretStorage): Promise<void> {
  const key = await vscode.window.showInputBox({
    title: "Anthropic API key",
    prompt: "It is kept in VS Code's secret storage. Leave it empty to remove the stored key.",
    password: true,
    ignoreFocusOut: true,
  });
  if (key !== undefined) {
    await (key.trim() ? secrets.store(KEY_SECRET, key.trim()) : secrets.delete(KEY_SECRET));
    void vscode.window.showInformationMessage(`probemark: The key is ${key.trim() ? "stored" : "removed"}.`);
  }
}

export async function askEditorModel({ prompt }: ModelRequest, token: vscode.CancellationToken): Promise<ModelAnswer> {
  const wanted = vscode.workspace.getConfiguration(MODEL_SECTION).get<string>("name", "");
  try {
    const models = await vscode.lm.selectChatModels();
    const model = wanted ? models.find(({ id, family, name }) => [id, family, name].includes(wanted)) : models[0];
    if (!model) {
      const others = models.map(({ id }) => id).join(", ");
      return {
        error: others ? `VS Code has no model ${wanted}. Set probemark.model.name to one of: ${others}.` : NO_MODEL,
      };
    }
    const justification = "probemark asks for the code or the inputs that you requested, and runs them in a sandbox.";
    const reply = await model.sendRequest([vscode.LanguageModelChatMessage.User(prompt)], { justification }, token);
    let text = "";
    for await (const part of reply.text) {
      if (token.isCancellationRequested) {
        throw new vscode.CancellationError();
      }
      text += part;
    }
    return { text };
  } catch (error) {
    const refusal = error instanceof vscode.LanguageModelError ? REFUSALS[error.code] : undefined;
    return { error: refusal ?? `VS Code's language model failed: ${messageOf(error)}` };
  }
}

/** In a remote window, settings of machine scope are on a tab of their own. */
export function openModelSettings(): Thenable<unknown> {
  const command = vscode.env.remoteName ? "openRemoteSettings" : "openGlobalSettings";
  return vscode.commands.executeCommand(`workbench.action.${command}`, { query: `${MODEL_SECTION}.` });
}

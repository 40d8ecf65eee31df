const { existsSync, readFileSync, writeFileSync } = require("node:fs");
const { LanguageModelTextPart, lm, workspace } = require("vscode");

const MODEL = { id: "echo", name: "Echo", family: "echo", version: "1", maxInputTokens: 1e5, maxOutputTokens: 1e5 };
const beside = (name) => `${workspace.workspaceFolders[0].uri.fsPath}/../${name}`;

/** Without a reply to give, it never ends. VS Code 1.114 tells a provider of no cancellation after the start. */
async function respond(_model, messages, _options, progress) {
  writeFileSync(beside("prompt.txt"), messages[0].content[0].value);
  if (existsSync(beside("reply.txt"))) {
    for (const line of readFileSync(beside("reply.txt"), "utf8").split(/^/m)) {
      progress.report(new LanguageModelTextPart(line));
    }
  } else {
    await new Promise(() => undefined);
  }
}

exports.activate = () =>
  lm.registerLanguageModelChatProvider("stand-in", {
    provideLanguageModelChatInformation: () => [{ ...MODEL, capabilities: {} }],
    provideLanguageModelChatResponse: respond,
    provideTokenCount: () => 1,
  });

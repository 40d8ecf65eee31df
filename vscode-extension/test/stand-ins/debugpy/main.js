const { writeFileSync } = require("node:fs");
const { debug } = require("vscode");

exports.activate = () =>
  debug.registerDebugConfigurationProvider("debugpy", {
    resolveDebugConfiguration(folder, launch) {
      writeFileSync(`${folder.uri.fsPath}/launch.json`, JSON.stringify(launch));
    },
  });

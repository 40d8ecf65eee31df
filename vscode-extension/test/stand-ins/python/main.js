const { workspace } = require("vscode");

exports.activate = () => ({
  environments: {
    getActiveEnvironmentPath: (resource) => ({ path: workspace.getConfiguration("standIn", resource).get("selected") }),
    onDidChangeActiveEnvironmentPath: workspace.onDidChangeConfiguration,
  },
});

const { debug, DebugAdapterExecutable, workspace } = require("vscode");

// Like the real extension, this only starts debugpy's own adapter.
exports.activate = () =>
  debug.registerDebugAdapterDescriptorFactory("debugpy", {
    createDebugAdapterDescriptor: () =>
      new DebugAdapterExecutable(workspace.getConfiguration("standIn").get("debugpy"), ["-m", "debugpy.adapter"]),
  });

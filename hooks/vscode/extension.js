// Starts `git loci lsp` for every file. The server does all the work.
"use strict";

const { window, workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = async () => {
  const server = { command: workspace.getConfiguration("git-loci").get("path"), args: ["lsp"] };
  const options = { documentSelector: [{ scheme: "file" }] };
  client = new LanguageClient("git-loci", "git loci", server, options);
  try {
    await client.start();
  } catch {
    window.showErrorMessage(
      `Cannot run "${server.command} lsp". Install git loci with its lsp extra, ` +
        "and give its full path in the setting git-loci.path.",
    );
  }
};

exports.deactivate = () => (client?.isRunning() ? client.stop() : undefined);

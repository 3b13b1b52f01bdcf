const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

exports.activate = (context) => {
  const [command, ...args] = workspace.getConfiguration("rewire").get("server");
  const documentSelector = [{ language: "rewire" }];
  const client = new LanguageClient("rewire", "Rewire", { command, args }, { documentSelector });
  context.subscriptions.push(client);
  return client.start();
};

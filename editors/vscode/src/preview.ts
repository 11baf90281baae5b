// An operation's generated SQL, as a read-only document that follows the definitions.

import * as vscode from "vscode";

import * as protocol from "./protocol";
import type { OperationName } from "./protocol";
import { messageOf, type Server } from "./server";

const SCHEME = "dwhc-procedure";

/** A document's URI holds this, so that a preview survives a reload of the window. */
type Subject = OperationName & { target: string };

export class Previews implements vscode.TextDocumentContentProvider {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  /** By URI. While a definition is half typed, its last SQL is more use than none. */
  private readonly lastTexts = new Map<string, string>();

  constructor(
    private readonly server: Server,
    context: vscode.ExtensionContext,
  ) {
    context.subscriptions.push(
      this.changed,
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.lastTexts.delete(uri.toString())),
      server.onDidChange(() => {
        for (const { uri } of vscode.workspace.textDocuments) if (uri.scheme === SCHEME) this.changed.fire(uri);
      }),
    );
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    try {
      const text = await this.server.request(protocol.procedure, subjectOf(uri));
      this.lastTexts.set(uri.toString(), text);
      return text;
    } catch (error) {
      const reason = messageOf(error).replace(/\s+/g, " ");
      return `-- Out of date: ${reason}.\n${this.lastTexts.get(uri.toString()) ?? ""}`;
    }
  }

  async show({ project, object }: OperationName): Promise<void> {
    const target = await this.pickTarget(project);
    if (target === undefined) return;
    const subject: Subject = { project, object, target };
    const path = `/${object.replace(/[/\\]/g, "_")} (${target}).sql`;
    const uri = vscode.Uri.from({ scheme: SCHEME, path, query: JSON.stringify(subject) });
    const shown = vscode.window.visibleTextEditors.find(({ document }) => document.uri.scheme === SCHEME);
    const viewColumn = shown?.viewColumn ?? vscode.ViewColumn.Beside;
    await vscode.window.showTextDocument(uri, { viewColumn, preserveFocus: true });
  }

  async chooseTarget(uri = vscode.window.activeTextEditor?.document.uri): Promise<void> {
    if (uri?.scheme === SCHEME) await this.show(subjectOf(uri));
  }

  private async pickTarget(project: string): Promise<string | undefined> {
    const targets = await this.server.request(protocol.targets, { project });
    if (targets.length === 1) return targets[0]?.key;
    const items = targets.map(({ key, name }) => ({ label: name, key }));
    return (await vscode.window.showQuickPick(items, { placeHolder: "For which target?" }))?.key;
  }
}

function subjectOf(uri: vscode.Uri): Subject {
  return JSON.parse(uri.query) as Subject;
}

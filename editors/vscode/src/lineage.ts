// The page of `dwhc docs`, in a panel that follows the definitions.

import * as vscode from "vscode";

import * as protocol from "./protocol";
import { messageOf, type Server } from "./server";

const TITLE = "Lineage";

export class Lineages {
  /** By project. */
  private readonly panels = new Map<string, vscode.WebviewPanel>();

  constructor(
    private readonly server: Server,
    context: vscode.ExtensionContext,
  ) {
    context.subscriptions.push(
      server.onDidChange(() => {
        for (const [project, panel] of this.panels) void this.refresh(project, panel);
      }),
    );
  }

  async show(project: string): Promise<void> {
    const open = this.panels.get(project);
    if (open) {
      open.reveal();
      return;
    }
    const html = await this.server.request(protocol.lineage, { project });
    const options = { enableScripts: true, localResourceRoots: [] };
    const panel = vscode.window.createWebviewPanel("dwhc.lineage", TITLE, vscode.ViewColumn.Active, options);
    this.panels.get(project)?.dispose();
    this.panels.set(project, panel);
    panel.onDidDispose(() => this.panels.delete(project));
    panel.onDidChangeViewState(() => this.refresh(project, panel));
    panel.webview.onDidReceiveMessage(({ place }: { place: string }) => openPlace(project, place, panel));
    panel.webview.html = html;
  }

  /** While a definition is half typed, the last picture is more use than one with holes. */
  private async refresh(project: string, panel: vscode.WebviewPanel): Promise<void> {
    if (!panel.visible) return;
    const { html, title } = await this.server.request(protocol.lineage, { project }).then(
      (html) => ({ html, title: TITLE }),
      (error: unknown) => ({ html: undefined, title: `${TITLE} (out of date: ${messageOf(error)})` }),
    );
    if (this.panels.get(project) !== panel) return;
    panel.title = title;
    if (html !== undefined) panel.webview.html = html;
  }
}

/** A place is `file:line`, from the project's folder. */
async function openPlace(project: string, place: string, panel: vscode.WebviewPanel): Promise<void> {
  const colon = place.lastIndexOf(":");
  const file = vscode.Uri.joinPath(vscode.Uri.parse(project), "..", place.slice(0, colon));
  const line = Number(place.slice(colon + 1)) - 1;
  const viewColumn = panel.viewColumn === vscode.ViewColumn.One ? vscode.ViewColumn.Two : vscode.ViewColumn.One;
  await vscode.window.showTextDocument(file, { viewColumn, selection: new vscode.Range(line, 0, line, 0) });
}

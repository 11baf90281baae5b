// Making the server's edits, and showing them.

import * as vscode from "vscode";
import type { Range } from "vscode-languageclient/node";

import type { Edit } from "./protocol";

export function toRange({ start, end }: Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

/** The file stays unsaved, and one undo takes the edit back. */
export async function applyAndShow({ uri, range, newText }: Edit): Promise<void> {
  const [file, place] = [vscode.Uri.parse(uri), toRange(range)];
  const edit = new vscode.WorkspaceEdit();
  edit.replace(file, place, newText);
  if (!(await vscode.workspace.applyEdit(edit))) throw new Error(`${file.fsPath} could not be changed`);

  const document = await vscode.workspace.openTextDocument(file);
  const start = document.positionAt(document.offsetAt(place.start) + newText.search(/\S/));
  const shown = vscode.window.visibleTextEditors.find((editor) => editor.document === document);
  const editor = await vscode.window.showTextDocument(document, shown?.viewColumn ?? vscode.ViewColumn.One);
  editor.selection = new vscode.Selection(start, start);
  editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenter);
}

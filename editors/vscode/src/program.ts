// Finding the dwhc program.

import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

export const PATH_SETTING = "dwhc.path";

/** Its full path. Throws an error that says what to do if there is none. */
export function findProgram(): string {
  const written = vscode.workspace.getConfiguration().get<string>(PATH_SETTING)?.trim() || "dwhc";
  const isName = path.basename(written) === written;
  const places = isName ? onPath(written) : [fromWorkspace(written)];
  const endings = process.platform === "win32" ? [".exe", ""] : [""];
  const found = places.flatMap((place) => endings.map((ending) => place + ending)).find(isProgram);
  if (found === undefined) {
    const fault = isName ? `The program "${written}" is not on the PATH` : `There is no program at "${written}"`;
    throw new Error(
      `${fault}. Install dwhc with "cargo install --path ." in its repository, or set ${PATH_SETTING} to where it is.`,
    );
  }
  return found;
}

function onPath(name: string): string[] {
  const folders = (process.env.PATH ?? "").split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  return folders.map((folder) => path.join(folder, name));
}

function fromWorkspace(written: string): string {
  const start = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? homedir();
  return /^~[/\\]/.test(written) ? path.join(homedir(), written.slice(2)) : path.resolve(start, written);
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

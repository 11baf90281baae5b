// The tasks that build and check each project.

import * as path from "node:path";
import * as vscode from "vscode";

import { findProgram } from "./program";
import type { Server } from "./server";

interface Definition extends vscode.TaskDefinition {
  command: string;
  project?: string;
  args?: string[];
}

export function taskProvider(server: Server): vscode.TaskProvider {
  return {
    async provideTasks() {
      return (await server.projects()).flatMap(({ uri }) => {
        const settings = vscode.Uri.parse(uri);
        const folder = vscode.workspace.getWorkspaceFolder(settings);
        if (!folder) return [];
        const project = path.relative(folder.uri.fsPath, path.dirname(settings.fsPath)) || undefined;
        return ["build", "check"].map((command) => task({ type: "dwhc", command, project }, folder));
      });
    },
    resolveTask: ({ definition, scope }) =>
      typeof scope === "object" ? task(definition as Definition, scope) : undefined,
  };
}

/** It runs in the workspace folder, from which the problem matcher resolves paths. */
function task(definition: Definition, folder: vscode.WorkspaceFolder): vscode.Task {
  const { command, project, args = [] } = definition;
  const all = [command, "--format", "short", ...args, "--", project ?? "."];
  const execution = new vscode.ProcessExecution(findProgram(), all, { cwd: folder.uri.fsPath });
  const name = project === undefined ? command : `${command} ${project}`;
  const made = new vscode.Task(definition, folder, name, "dwhc", execution, "$dwhc");
  if (command === "build") made.group = vscode.TaskGroup.Build;
  return made;
}

// The Chromium that every test drives.

import { type Browser, chromium } from "playwright-core";

/** For any one thing to happen, on a machine that is busy with other work. */
export const PATIENCE = 180_000;

export function required(variable: string): string {
  const value = process.env[variable];
  if (!value) throw new Error(`${variable} is not set; scripts/test-page and scripts/test-vscode set it`);
  return value;
}

/** It can reach nothing but the loopback interface. */
export function launch(): Promise<Browser> {
  return chromium.launch({
    executablePath: required("CHROMIUM"),
    args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    timeout: PATIENCE,
  });
}

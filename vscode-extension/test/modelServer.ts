/** The loopback stand-in of the Messages API that the server's own tests use. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import path from "node:path";
import { writeJson } from "./projects";

interface Request {
  headers: Record<string, string>;
}

export interface ModelServer {
  url: string;
  /** One for each request so far. */
  keys: () => unknown[];
  stop: () => void;
}

export async function startModelServer(folder: string, replies: unknown[]): Promise<ModelServer> {
  const [script, log] = [path.join(folder, "replies.json"), path.join(folder, "requests.log")];
  writeJson(script, replies);
  const child = spawn("python3", ["../tests/model_server.py", script, "--log", log]);
  const [url] = (await once(child.stdout, "data")) as [Buffer];
  return {
    url: url.toString().trim(),
    keys: () =>
      readFileSync(log, "utf8")
        .trim()
        .split("\n")
        .map((line) => (JSON.parse(line) as Request).headers.authorization?.replace("Bearer ", "")),
    stop: () => child.kill(),
  };
}

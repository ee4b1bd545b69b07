// A debugger: node --experimental-websocket debugger.mjs URL MS…
// At each stop it prints the place in the source, and stays for the next MS. It leaves after the last.
import { SourceMap } from "node:module";
import { basename } from "node:path";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";

const [url, ...stays] = process.argv.slice(2);
const socket = new globalThis.WebSocket(url);
const mapUrls = new Map();
let lastId = 0;
const call = (method) => socket.send(JSON.stringify({ id: ++lastId, method }));

socket.onopen = () => ["Debugger.enable", "Runtime.runIfWaitingForDebugger"].forEach(call);
socket.onmessage = async ({ data }) => {
  const { method, params } = JSON.parse(data);
  if (method === "Debugger.scriptParsed") mapUrls.set(params.scriptId, params.sourceMapURL);
  if (method !== "Debugger.paused") return;
  const { scriptId, lineNumber, columnNumber } = params.callFrames[0].location;
  const map = new SourceMap(await (await globalThis.fetch(mapUrls.get(scriptId))).json());
  const { originalSource, originalLine } = map.findEntry(lineNumber, columnNumber);
  process.stdout.write(`${basename(originalSource)}:${originalLine + 1}\n`);
  await sleep(Number(stays.shift()));
  if (stays.length > 0) call("Debugger.resume");
  else socket.close();
};

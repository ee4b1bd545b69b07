import { existsSync, readFileSync } from "node:fs";
import type { Profiler } from "node:inspector";
import { pathToFileURL } from "node:url";
import { formatLine, isUsers, pathOf } from "../../../lib/program-line";
import type { FunctionTime } from "./format";
import { sourcePlace } from "./source-place";

const GARBAGE_COLLECTOR = "(garbage collector)";
/** Packages that the library runs. They count as the user's only where the user's code calls them. */
const OWN_PACKAGES = /\/node_modules\/@(?:bufbuild|grpc|opentelemetry)\//;

/** What stands before the function in `const step = __name(() => …, "step")`. */
const WRAPPER = /([\p{ID_Continue}$#]+)(?: =|:) (?:\/\* @__PURE__ \*\/ )?__name\([^()]*$/u;
const WRAPPER_LENGTH = 200;

/** The compiler wraps each `const step = () => …` in a call that names it, and V8's profiler then sees no name. */
class WrappedNames {
  readonly #lines = new Map<string, string[]>();

  /** Of the function that starts at this place of a compiled script. Empty if it has none. */
  at(url: string, line: number, column: number): string {
    if (!this.#lines.has(url)) {
      const path = pathOf(url);
      this.#lines.set(url, existsSync(path) ? readFileSync(path, "utf8").split("\n") : []);
    }
    const before = this.#lines.get(url)![line]?.slice(Math.max(0, column - WRAPPER_LENGTH), column);
    return WRAPPER.exec(before ?? "")?.[1] ?? "";
  }
}

/** Runs V8's profiler in this thread, and adds up the time in each of the user's functions. */
export class CpuSampler {
  readonly functions = new Map<string, FunctionTime>();
  // Taken here, so that a Node that was built without an inspector can still run a job.
  readonly #inspector = process.getBuiltinModule("node:inspector");
  // The console's profiles can overlap, unlike the protocol's. So V8 need not list all code again for each.
  readonly #console = this.#inspector.console as Pick<Console, "profile" | "profileEnd">;
  readonly #session = new this.#inspector.Session();
  readonly #names = new WrappedNames();
  #number = 0;
  #finished: Profiler.Profile | undefined;

  constructor(intervalMs: number) {
    const session = this.#session;
    session.connect();
    session.on("Profiler.consoleProfileFinished", ({ params }) => (this.#finished = params.profile));
    session.post("Profiler.enable");
    session.post("Profiler.setSamplingInterval", { interval: Math.round(1000 * intervalMs) });
    this.#console.profile(this.#title(0));
  }

  /** The samples since the last call, which `functions` then include. Their frames name the user's sources. */
  take(): Profiler.Profile {
    this.#console.profile(this.#title(this.#number + 1));
    this.#console.profileEnd(this.#title(this.#number++));
    const profile = this.#finished!;
    this.#add(profile);
    return profile;
  }

  stop(): void {
    this.#session.disconnect();
  }

  #title(number: number): string {
    return `rankwire ${number}`;
  }

  #add({ nodes, samples = [], timeDeltas = [] }: Profiler.Profile): void {
    const owners = new Map<number, FunctionTime | undefined>();
    // V8 lists a node before its children.
    for (const node of nodes) {
      const owner = this.#ownerOf(node, owners.get(node.id));
      owners.set(node.id, owner);
      for (const child of node.children ?? []) owners.set(child, owner);
    }
    samples.forEach((id, index) => {
      const owner = owners.get(id);
      if (owner) owner.ms += timeDeltas[index]! / 1000;
    });
  }

  /** Time in Node's own functions goes to their caller, and the library's to nobody. It also maps the node's frame. */
  #ownerOf(node: Profiler.ProfileNode, caller: FunctionTime | undefined): FunctionTime | undefined {
    const { url, functionName, lineNumber, columnNumber } = node.callFrame;
    if (functionName === GARBAGE_COLLECTOR) return this.#entry(functionName, "");
    if (url === "" || url.startsWith("node:")) return caller;
    if (!isUsers(pathOf(url)) || (caller === undefined && OWN_PACKAGES.test(url))) return undefined;
    const { path, line, column } = sourcePlace(url, lineNumber, columnNumber);
    const name = functionName || this.#names.at(url, lineNumber, columnNumber);
    Object.assign(node.callFrame, {
      functionName: name,
      url: pathToFileURL(path).href,
      lineNumber: line,
      columnNumber: column,
    });
    // These count the lines of the compiled script.
    delete node.positionTicks;
    return this.#entry(name || "(anonymous)", formatLine(path, line + 1));
  }

  #entry(name: string, line: string): FunctionTime {
    const key = `${name} ${line}`;
    if (!this.functions.has(key)) this.functions.set(key, { name, line, ms: 0 });
    return this.functions.get(key)!;
  }
}

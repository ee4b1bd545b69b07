import { algorithmNamed, type Collective, COLLECTIVES, FAMILY_OF, isCollective } from "./registry";

/** Stands for every optimized algorithm. */
const ALL = "all";

/** An algorithm, for one collective or for every one that has it. */
interface Entry {
  readonly collective: Collective | undefined;
  readonly name: string;
}

/** Entries such as "allreduce=ring" or "hierarchical", which a user chose or turned off. */
export class AlgorithmList {
  /** Who made the list, to complete "… asks for ring". */
  readonly origin: string;
  /** What in the text names nothing, and is left out. */
  readonly problems: string[] = [];
  readonly #entries: Entry[] = [];

  constructor(origin: string, text = "", allowAll = false) {
    this.origin = origin;
    for (const item of text.split(",").map((part) => part.trim())) {
      if (item === "") continue;
      const at = item.indexOf("=");
      const [collective, name] = [at < 0 ? undefined : item.slice(0, at).trim(), item.slice(at + 1).trim()];
      if (collective !== undefined && !isCollective(collective)) {
        this.problems.push(`${JSON.stringify(collective)} is no collective (use ${COLLECTIVES.join(", ")})`);
      } else if (!(allowAll && name === ALL) && !exists({ collective, name })) {
        const what = collective === undefined ? "algorithm" : `algorithm of ${collective}`;
        this.problems.push(`${JSON.stringify(name)} is no ${what} (\`rankwire algorithms\` lists them)`);
      } else this.#entries.push({ collective, name });
    }
  }

  /** The entry that says most about `collective`: its own, or its family's, or a bare name. The last one wins. */
  choiceFor(collective: Collective): string | undefined {
    const last = (key: Collective | undefined): string | undefined =>
      this.#entries.findLast((entry) => entry.collective === key && algorithmNamed(collective, entry.name))
        ?.name;
    return last(collective) ?? last(FAMILY_OF[collective]) ?? last(undefined);
  }

  includes(collective: Collective, name: string): boolean {
    return this.#entries.some(
      (entry) =>
        (entry.name === name || entry.name === ALL) &&
        [undefined, collective, FAMILY_OF[collective]].includes(entry.collective),
    );
  }
}

function exists({ collective, name }: Entry): boolean {
  return (collective === undefined ? COLLECTIVES : [collective]).some((one) => algorithmNamed(one, name));
}

/** What a user wants of the selection, for a job or for a communicator. */
export interface Preferences {
  readonly chosen: AlgorithmList;
  readonly disabled: AlgorithmList;
}

// A checkpoint is a folder with manifest.json and one subfolder of parts, which are raw little-endian elements.
// The manifest is renamed into place last, so a folder always shows one whole checkpoint, or none.
import { createHash } from "node:crypto";
import { describeValue } from "../../../../lib/describe-value";
import { MpiError } from "../../../../lib/errors";

export const MANIFEST_FILE = "manifest.json";
export const PARTS_FOLDER = /^parts-[0-9a-f]{16}$/;

export const FORMAT = "rankwire-checkpoint";
const VERSION = 1;

interface SavedPart {
  /** In elements. */
  readonly length: number;
  readonly sha256: string;
}

export interface Manifest {
  /** Such as "Float64Array". */
  readonly type: string;
  readonly partsFolder: string;
  /** In rank order. */
  readonly parts: readonly SavedPart[];
  /** The user's plain value, as the type and the base64 of its payload. */
  readonly state: { readonly type: number; readonly data: string };
}

export function partFile(rank: number): string {
  return `rank-${rank}.bin`;
}

export function damaged(file: string, problem: string): MpiError {
  return new MpiError(
    "MPI_ERR_BAD_FILE",
    `the checkpoint file ${file} ${problem}: restore another, or start afresh`,
  );
}

/** Of the contents and not of the text, so that other line ends or indents do no harm. */
function checksumOf({ type, partsFolder, parts, state }: Manifest): string {
  const contents = [
    type,
    partsFolder,
    parts.map(({ length, sha256 }) => [length, sha256]),
    state.type,
    state.data,
  ];
  return createHash("sha256").update(JSON.stringify(contents)).digest("hex");
}

export function formatManifest(manifest: Manifest): string {
  return `${JSON.stringify({ format: FORMAT, version: VERSION, ...manifest, sha256: checksumOf(manifest) }, null, 2)}\n`;
}

export function parseManifest(text: string, file: string): Manifest {
  let stored: (Manifest & { format?: unknown; version?: unknown; sha256?: unknown }) | null;
  try {
    stored = JSON.parse(text.trim()) as typeof stored;
  } catch {
    throw damaged(file, "is cut short, or is not JSON in UTF-8");
  }
  if (stored?.format !== FORMAT) throw damaged(file, "is not a Rankwire checkpoint's manifest");
  if (stored.version !== VERSION) {
    throw new MpiError(
      "MPI_ERR_BAD_FILE",
      `the checkpoint file ${file} has version ${describeValue(stored.version)}, but this Rankwire reads version ${VERSION}: ` +
        "use the Rankwire that wrote it",
    );
  }
  let intact: boolean;
  try {
    intact = stored.sha256 === checksumOf(stored) && PARTS_FOLDER.test(stored.partsFolder);
  } catch {
    intact = false;
  }
  if (!intact) throw damaged(file, "does not match its checksum");
  return stored;
}

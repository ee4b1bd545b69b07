import { readFileSync } from "node:fs";
import { createSecureContext } from "node:tls";
import { messageOf, MpiError } from "../errors";
import { environmentName } from "../settings";
import type { Access } from "./access";

export interface TlsFiles {
  readonly cert: Buffer | undefined;
  readonly key: Buffer | undefined;
  readonly ca: Buffer | undefined;
}

function readPem(access: Access, name: "tlsCert" | "tlsKey" | "tlsCa"): Buffer | undefined {
  const path = access[name];
  if (path === undefined) return undefined;
  let text: string;
  try {
    text = readFileSync(path, "utf8");
  } catch (error) {
    throw new MpiError("MPI_ERR_NO_SUCH_FILE", `cannot read ${environmentName(name)}: ${messageOf(error)}`);
  }
  const start = text.indexOf("-----BEGIN ");
  if (start < 0)
    throw new MpiError(
      "MPI_ERR_BAD_FILE",
      `${environmentName(name)} must name a PEM file, and ${path} is none`,
    );
  return Buffer.from(text.slice(start));
}

/** Undefined when TLS is off. */
export function readTlsFiles(access: Access): TlsFiles | undefined {
  const files = {
    cert: readPem(access, "tlsCert"),
    key: readPem(access, "tlsKey"),
    ca: readPem(access, "tlsCa"),
  };
  if ((files.cert === undefined) !== (files.key === undefined)) {
    throw new MpiError("MPI_ERR_ARG", "TLS needs both RANKWIRE_TLS_CERT and RANKWIRE_TLS_KEY");
  }
  if (access.mutualTls === true && !(files.cert && files.ca)) {
    throw new MpiError(
      "MPI_ERR_ARG",
      "mutual TLS needs RANKWIRE_TLS_CERT, RANKWIRE_TLS_KEY and RANKWIRE_TLS_CA",
    );
  }
  if (!files.cert && !files.ca) return undefined;
  try {
    createSecureContext(files);
  } catch (error) {
    throw new MpiError(
      "MPI_ERR_BAD_FILE",
      `the TLS certificate and key cannot be used together: ${messageOf(error)}`,
    );
  }
  return files;
}

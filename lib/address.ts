import { MpiError } from "./errors";

export const LAST_PORT = 65_535;

export interface Address {
  readonly host: string;
  readonly port: number;
}

/** Reads "host:port" or "[ipv6]:port". */
export function parseAddress(text: string): Address {
  const match = /^(?:\[([^\]]+)\]|([^:\s]+)):(\d{1,5})$/.exec(text.trim());
  if (match === null || Number(match[3]) > LAST_PORT) {
    throw new MpiError("MPI_ERR_ARG", `${JSON.stringify(text)} is not an address: write host:port`);
  }
  return { host: match[1] ?? match[2]!, port: Number(match[3]) };
}

export function formatAddress({ host, port }: Address): string {
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}

export function isLoopback(host: string): boolean {
  return /^(localhost|::1|127(\.\d{1,3}){3})$/i.test(host);
}

/** Writes a rank's warnings to standard error. */
export function warnerFor(rank: number): (message: string, kind?: "warning" | "note") => void {
  return (message, kind = "warning") =>
    void process.stderr.write(`rankwire: ${kind} from rank ${rank}: ${message}\n`);
}

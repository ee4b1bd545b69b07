/** Writes a rank's warnings to standard error. */
export function warnerFor(rank: number): (message: string) => void {
  return (message) => void process.stderr.write(`rankwire: warning from rank ${rank}: ${message}\n`);
}

// The program of `rankwire calibrate`. Its one argument is the file to write, if any.
import { run } from "../../job/run";
import { MpiError } from "../../lib/errors";
import { fitPlatform } from "../../simulator/calibration/fit";
import { measure } from "../../simulator/calibration/measure";
import { PLATFORM_FILE_VERSION } from "../../simulator/platform/platform-file";
import { writeOutput } from "../output-file";

void run(async (world) => {
  if (world.size < 2) throw new MpiError("MPI_ERR_SIZE", "calibration needs a job of at least two ranks");
  const measured = await measure(world);
  if (measured === undefined) return;
  const text = `${JSON.stringify({ version: PLATFORM_FILE_VERSION, ...fitPlatform(measured) }, undefined, 2)}\n`;
  const [out] = process.argv.slice(2);
  if (out === undefined) process.stdout.write(text);
  else writeOutput(out, text);
});

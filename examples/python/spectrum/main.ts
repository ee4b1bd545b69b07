// Rank 0 of a job whose other ranks run worker.py: it makes a signal for each rank, and NumPy gives their spectra.
// docs/python.md has the commands.
import { run } from "rankwire";

/** One second of samples, so that a spectrum's index is its frequency. */
const SAMPLES = 1024;

function tone(hertz: number): Float64Array {
  return Float64Array.from({ length: SAMPLES }, (_, index) =>
    Math.sin((2 * Math.PI * hertz * index) / SAMPLES),
  );
}

await run(async (world) => {
  await world.bcast({ samples: SAMPLES }, { root: 0 });
  const signals = Array.from({ length: world.size }, (_, rank) => tone(50 * rank));
  await world.scatter(signals, { root: 0 });
  const spectra = await world.gather(new Float64Array(SAMPLES / 2), { root: 0 });
  const peaks = spectra!.slice(1).map((spectrum) => spectrum.indexOf(Math.max(...spectrum)));
  console.log(`strongest frequencies: ${peaks.join(", ")} Hz`);
});

import type { Prediction } from "../../simulator/outcome";
import { scalingPage } from "../../simulator/report/scaling-page";
import { formatPrediction, formatScaling } from "../../simulator/report/summary";
import { timelinePage } from "../../simulator/report/timeline-page";
import { writeOutput } from "../output-file";
import type { PredictionFlags } from "./flags";

const JSON_VERSION = 1;

/** Reports one run, or a sweep. JSON goes to standard output, and text to `stream`. */
export function report(
  name: string,
  runs: readonly Prediction[],
  { json, html }: PredictionFlags,
  stream: NodeJS.WriteStream,
): void {
  const only = runs.length === 1 ? runs[0] : undefined;
  if (json) {
    const facts = runs.map((run) => ({ ...run, size: run.ranks.length, timeline: undefined }));
    process.stdout.write(
      `${JSON.stringify({ ...(only ? facts[0] : { runs: facts }), version: JSON_VERSION })}\n`,
    );
  } else stream.write(only ? formatPrediction(only) : formatScaling(runs));
  if (html !== undefined) writeOutput(html, only ? timelinePage(name, only) : scalingPage(name, runs));
}

import type { FunctionTime } from "../../services/rank/profiling/format";
import { formatSeconds } from "../../simulator/report/summary";

export const duration = (ms: number): string => formatSeconds(Number((ms / 1000).toPrecision(3)));

export const percent = (part: number, whole: number): string => `${Math.round((100 * part) / whole || 0)}%`;

export const count = (number: number): string => number.toLocaleString("en");

export const describeFunction = ({ name, line }: FunctionTime): string =>
  line === "" ? name : `${name} (${line})`;

import type { PlatformOptions } from "../platform/platform";

/** What a call of `bytes` took, in seconds. */
export type Sample = readonly [bytes: number, seconds: number];

/** Typical times between two ranks of a real job. */
export interface Measurements {
  /** Half of a round trip. */
  readonly oneWay: readonly Sample[];
  /** The sender's time in a `send`, and in a persistent start, of an eager message. */
  readonly send: readonly Sample[];
  readonly start: readonly Sample[];
  /** The receiver's time in a `recv` whose message has come. */
  readonly recv: readonly Sample[];
  readonly wtimeSeconds: number;
  readonly testSeconds: number;
  readonly iprobeSeconds: number;
  readonly eagerBytes: number;
  readonly bufferedBytes: number;
}

interface LinearFit {
  readonly startup: number;
  readonly perByte: number;
}

/** Cost curves have one section for messages up to this size, and one for larger ones. */
const KNEE_BYTES = 4096;

/** The line with the least relative error, so that small and large sizes count alike. No term is negative. */
function fitLine(samples: readonly Sample[]): LinearFit {
  const mean = (term: (bytes: number, seconds: number) => number): number =>
    samples.reduce((sum, [bytes, seconds]) => sum + term(bytes, seconds) / seconds ** 2, 0) /
    samples.reduce((sum, [, seconds]) => sum + 1 / seconds ** 2, 0);
  const [meanBytes, meanSeconds] = [mean((bytes) => bytes), mean((_, seconds) => seconds)];
  const spread = mean((bytes) => (bytes - meanBytes) ** 2);
  const slope = mean((bytes, seconds) => (bytes - meanBytes) * (seconds - meanSeconds)) / spread;
  const perByte = slope > 0 && spread > 0 ? slope : 0;
  return { startup: Math.max(0, meanSeconds - perByte * meanBytes), perByte };
}

function sectionsOf(samples: readonly Sample[]): (LinearFit & { threshold: number })[] {
  const parts = [
    samples.filter(([bytes]) => bytes <= KNEE_BYTES),
    samples.filter(([bytes]) => bytes > KNEE_BYTES),
  ];
  return parts.flatMap((part, index) =>
    part.length > 0 ? [{ threshold: index * KNEE_BYTES, ...fitLine(part) }] : [],
  );
}

const rounded = (value: number): number => Number(value.toPrecision(3));

function curveOf(samples: readonly Sample[]): string {
  const exponential = (value: number): string => rounded(value).toExponential();
  return sectionsOf(samples)
    .map(({ threshold, startup, perByte }) => `${threshold}:${exponential(startup)}:${exponential(perByte)}`)
    .join(";");
}

/** Bandwidth is from the two largest sizes, and latency is what the costs leave of the smallest one's time. */
export function fitPlatform(measured: Measurements): PlatformOptions {
  const { oneWay, eagerBytes, bufferedBytes } = measured;
  const [[lesserBytes, lesserSeconds], [mostBytes, mostSeconds]] = [oneWay.at(-2)!, oneWay.at(-1)!];
  const slope = (mostSeconds - lesserSeconds) / (mostBytes - lesserBytes);
  const perByte = slope > 0 ? slope : mostSeconds / mostBytes;
  const [leastBytes, leastSeconds] = oneWay[0]!;
  const costs = [measured.send, measured.recv].map((samples) => sectionsOf(samples)[0]?.startup ?? 0);
  const latency = Math.max(0, leastSeconds - costs[0]! - costs[1]! - perByte * leastBytes);
  const microseconds = (seconds: number): string => `${rounded(seconds * 1e6)}us`;
  return {
    latency: microseconds(latency),
    bandwidth: `${rounded(1e-6 / perByte)}MB/s`,
    // A job's thresholds mean "up to", and a platform's "below".
    asyncSmallThresh: eagerBytes + 1,
    sendIsDetachedThresh: Math.max(eagerBytes, bufferedBytes) + 1,
    os: curveOf(measured.send),
    ois: curveOf(measured.start),
    or: curveOf(measured.recv),
    wtime: microseconds(measured.wtimeSeconds),
    test: microseconds(measured.testSeconds),
    iprobe: microseconds(measured.iprobeSeconds),
  };
}

// What describes a platform. `asyncSmallThresh` is --async-small-thresh on the command line.
import { parseQuantity } from "../../lib/quantities";
import { bytes, integer, seconds, type Setting } from "../../lib/settings/kinds";
import { type CostCurve, parseCostCurve } from "./cost-curve";

const PREFIXES = {
  "": 1,
  k: 1e3,
  m: 1e6,
  g: 1e9,
  t: 1e12,
  ki: 2 ** 10,
  mi: 2 ** 20,
  gi: 2 ** 30,
  ti: 2 ** 40,
};

function withPrefixes(units: Record<string, number>): Record<string, number> {
  return Object.fromEntries(
    Object.entries(PREFIXES).flatMap(([prefix, scale]) =>
      Object.entries(units).map(([unit, size]) => [prefix + unit, scale * size]),
    ),
  );
}

const BANDWIDTH_UNITS = { "": 1, ...withPrefixes({ "b/s": 1, bps: 1, "bit/s": 1 / 8, bit: 1 / 8 }) };
const SPEED_UNITS = withPrefixes({ "": 1, f: 1, flops: 1, "flop/s": 1 });

function positive(value: number | undefined): number | undefined {
  return value === 0 ? undefined : value;
}

function bandwidth(fallback: number, description: string): Setting<number> {
  return {
    fallback,
    description,
    placeholder: "rate",
    expected: "a rate above 0, such as 1.25GB/s or 10Gbit/s",
    // As in SimGrid, 10Gbps is in bits and 10GBps in bytes.
    parse: (text) => positive(parseQuantity(text.replace(/b(ps|\/s)\s*$/, "bit/s"), BANDWIDTH_UNITS)),
  };
}

function speed(fallback: number, description: string): Setting<number> {
  const expected = "flops a second, above 0, such as 1e9 or 2.5Gf";
  const parse = (text: string): number | undefined => positive(parseQuantity(text, SPEED_UNITS));
  return { fallback, description, placeholder: "flops", expected, parse };
}

function cost(description: string): Setting<CostCurve> {
  const expected = "sections of threshold:startup:perByte, such as 0:2e-5:1e-9;4096:40us:0.5ns";
  return { fallback: [], description, placeholder: "cost", expected, parse: parseCostCurve };
}

export const PLATFORM_SETTINGS = {
  nodes: integer(undefined, "the number of nodes (default: as many as the ranks need)", 1),
  ranksPerNode: integer(undefined, "the ranks on each node (default: 1, or evenly over --nodes)", 1),
  windowReplicas: integer(1, "shards of the window service, each on a node of its own", 1),
  speed: speed(1e9, "how fast a rank computes"),
  latency: seconds(50e-6, "from node to node"),
  bandwidth: bandwidth(1.25e9, "of each node's link, in each direction"),
  localLatency: seconds(5e-6, "between ranks of one node"),
  localBandwidth: bandwidth(10e9, "into and out of each rank, inside its node"),
  asyncSmallThresh: bytes(0, "below this size, a transfer starts with no receive posted"),
  sendIsDetachedThresh: bytes(65536, "below this size, the data is copied and the sender goes on"),
  os: cost("the sender's delay for a detached blocking send, and for ssend"),
  ois: cost("the sender's delay for a non-blocking send"),
  or: cost("the receiver's delay for a detached send"),
  wtime: seconds(10e-9, "added after each reading of the clock"),
  test: seconds(100e-6, "the n-th missed test in a row costs n times this"),
  iprobe: seconds(100e-6, "the n-th missed probe in a row costs n times this"),
};

import { parseTraceparent, readLatecomer, readStamp, writeShortStamp, writeStamp } from "./ids";

const ids = { traceId: "5bd66ef5095369c7b0d1f8f4bd33716a", spanId: "c532cb4098ac3dd2" };
const header = (version, flags, { traceId, spanId } = ids) => `${version}-${traceId}-${spanId}-${flags}`;

test("a stamp reads back from any offset, and one of another format is ignored", () => {
  const latecomer = { latestRank: 65_535, latestMs: 1.7e12 + 0.25 };
  const [stamp, short] = [writeStamp(ids, latecomer), writeShortStamp(latecomer)].map((bytes) =>
    Uint8Array.from([9, ...bytes]).subarray(1),
  );
  expect([stamp, short].map(readLatecomer)).toEqual([latecomer, latecomer]);
  expect([stamp, short].map(readStamp)).toEqual([ids, undefined]);
  expect([stamp.subarray(1), stamp.with(0, 1)].map(readStamp)).toEqual([undefined, undefined]);
});

test("a traceparent is read as W3C's Trace Context says", () => {
  expect(parseTraceparent(header("00", "03"))).toEqual({ ...ids, isSampled: true });
  expect(parseTraceparent(header("01", "02-more"))).toEqual({ ...ids, isSampled: false });
  const malformed = [
    header("ff", "01"),
    header("00", "01-more"),
    header("00", "01").toUpperCase(),
    header("00", "01", { ...ids, traceId: "0".repeat(32) }),
    header("00", "01", { ...ids, spanId: "0".repeat(16) }),
  ];
  expect(malformed.filter(parseTraceparent)).toEqual([]);
});

// Embeds the descriptors of our protos and of the health service, with their comments, for server reflection.
// The Python package gets those of the public API. That file is committed, so that pip needs no build.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import health from "grpc-health-check";

// By its script, because on Windows the command is a .cmd file.
const buf = resolve("node_modules/@bufbuild/buf/bin/buf");
const describe = (folder, ...flags) =>
  execFileSync(process.execPath, [buf, "build", ".", "--as-file-descriptor-set", "--output", "-", ...flags], {
    cwd: folder,
  });

// Two serialized sets, one after the other, are one set.
const set = Buffer.concat([describe("proto"), describe(join(health.protoPath, "..", "..", ".."))]);
writeFileSync(
  "proto/generated/descriptors.ts",
  `export const DESCRIPTOR_SET_BASE64: string = "${set.toString("base64")}";\n`,
);
writeFileSync(
  "clients/python/rankwire/rank_service.binpb",
  describe("proto", "--path", "rankwire/v1", "--exclude-imports", "--exclude-source-info"),
);

// A user's client beside each rank. It makes one allreduce in each world, and then leaves a call in flight.
const grpc = require("@grpc/grpc-js");
const { loadSync } = require("@grpc/proto-loader");

const { RANKWIRE_ADDRESS, RANKWIRE_TOKEN, RANKWIRE_RANK } = process.env;
const proto = loadSync("rankwire/v1/rank_service.proto", { includeDirs: ["/app/proto"] });
const { RankService } = grpc.loadPackageDefinition(proto).rankwire.v1;
const client = new RankService(RANKWIRE_ADDRESS, grpc.credentials.createInsecure());
const metadata = new grpc.Metadata();
metadata.set("authorization", "Bearer " + RANKWIRE_TOKEN);

function round() {
  const request = { op: "OP_SUM", data: { float64: { values: [Number(RANKWIRE_RANK) + 1] } } };
  client.Allreduce(request, metadata, (refusal, answer) => {
    if (refusal) return setTimeout(round, 300);
    client.Recv({}, metadata, (error) => {
      console.log("in flight: " + error.details);
      round();
    });
    console.log("sum " + answer.data.float64.values[0]);
  });
}

process.on("SIGTERM", () => process.exit());
round();

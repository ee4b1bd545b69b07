// Imports point one way: api → collectives, rma → messaging → ports → lib. Only job/, cli/ and simulator/
// assemble several services, and a core reaches I/O only through a port.

const folder = (names, message) => ({ regex: `^\\..*/(${names.join("|")})/`, message });

const assemblers = folder(["job", "cli", "simulator"], "Only job/, cli/ and simulator/ assemble services.");
const otherServices = (...names) => ({
  regex: `^(\\.\\./)+(services/)?(${names.join("|")})/`,
  message: "Services reach each other through proto/ alone.",
});
const above = (...names) => ({
  regex: `^(\\.\\./)+(${names.join("|")})/`,
  message: "Imports point one way: api → collectives, rma → messaging → ports.",
});
const inputOutput = [
  { regex: "^(@grpc/|ioredis|node:(net|http2|tls|child_process))", message: "I/O belongs in an adapter." },
  {
    ...folder(["generated/rankwire", "grpc"], "A core may use only the wire's types."),
    allowTypeImports: true,
  },
];

const rank = [assemblers, otherServices("coordinator", "window")];
const rankCore = (...layers) => [...rank, ...inputOutput, above("transports", "gateway", ...layers)];

const RESTRICTIONS = {
  "lib/**": [assemblers, folder(["services"], "lib/ depends on no service.")],
  "job/**": [folder(["cli", "simulator"], "cli/ and simulator/ build on job/, not the other way.")],
  "services/coordinator/**": [assemblers, otherServices("rank", "window")],
  "services/coordinator/core/**": [assemblers, otherServices("rank", "window"), ...inputOutput],
  "services/window/**": [assemblers, otherServices("rank", "coordinator")],
  "services/window/core/**": [assemblers, otherServices("rank", "coordinator"), ...inputOutput],
  "services/rank/**": rank,
  "services/rank/api/**": rankCore(),
  "services/rank/collectives/**": rankCore("api", "rma"),
  "services/rank/rma/**": rankCore("api", "collectives"),
  "services/rank/messaging/**": rankCore("api", "collectives", "rma"),
  "services/rank/ports/**": rankCore("api", "collectives", "rma", "messaging"),
  "services/rank/patterns/**": [
    ...rank,
    above("collectives", "rma", "messaging", "ports", "transports", "gateway"),
  ],
  "services/rank/transports/**": [...rank, above("api", "collectives", "rma", "messaging", "gateway")],
};

export function importRules(tests) {
  return Object.entries(RESTRICTIONS).map(([files, patterns]) => ({
    files: [files],
    ignores: tests,
    rules: { "@typescript-eslint/no-restricted-imports": ["error", { patterns }] },
  }));
}

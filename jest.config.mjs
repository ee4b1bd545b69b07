export default {
  testMatch: ["<rootDir>/**/*.test.ts"],
  testPathIgnorePatterns: [
    "/node_modules/",
    "<rootDir>/dist/",
    "<rootDir>/test/full/",
    "<rootDir>/test/(large|cluster)/",
  ],
  modulePathIgnorePatterns: [
    "<rootDir>/dist/",
    "<rootDir>/examples/package.json",
    "<rootDir>/bench/package.json",
  ],
  moduleNameMapper: { "^rankwire$": "<rootDir>/index.ts" },
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2023", parser: { syntax: "typescript" } } }] },
  // A global is slow to reach from jest's sandbox. As locals, these take a fifth off the tests that run ranks in it.
  sandboxInjectedGlobals: [
    ...["Array", "BigInt", "Error", "JSON", "Map", "Math", "Number", "Object", "Promise", "Set", "String"],
    ...["ArrayBuffer", "Float64Array", "Int32Array", "Uint8Array"],
  ],
  // Generous, because no test measures time: the limit only turns a hang into a failure.
  testTimeout: 300_000,
  maxWorkers: 2,
};

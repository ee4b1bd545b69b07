export default {
  testMatch: ["<rootDir>/**/*.test.ts"],
  testPathIgnorePatterns: ["/node_modules/", "<rootDir>/dist/", "<rootDir>/test/(large|cluster)/"],
  modulePathIgnorePatterns: [
    "<rootDir>/dist/",
    "<rootDir>/examples/package.json",
    "<rootDir>/bench/package.json",
  ],
  moduleNameMapper: { "^rankwire$": "<rootDir>/index.ts" },
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2023", parser: { syntax: "typescript" } } }] },
  // Generous, because no test measures time: the limit only turns a hang into a failure.
  testTimeout: 120_000,
  maxWorkers: 2,
};

// `npm run test:full`: every test of `npm test` with its whole matrix (test/support/depth.ts), and test/full/.
import quick from "./jest.config.mjs";

process.env.RANKWIRE_TEST_DEPTH = "full";

export default {
  ...quick,
  testPathIgnorePatterns: quick.testPathIgnorePatterns.filter(
    (pattern) => pattern !== "<rootDir>/test/full/",
  ),
};

import { describeSuitesOnRings } from "../support/ring-suites";

describe("when ranks share processes in pairs", () => describeSuitesOnRings(2));

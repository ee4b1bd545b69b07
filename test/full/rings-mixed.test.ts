import { describeSuitesOnRings } from "../support/ring-suites";

describe("when ranks are mates in pairs", () => describeSuitesOnRings(2));

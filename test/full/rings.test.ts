import { describeSuitesOnRings } from "../support/ring-suites";

describe("when all ranks of a node are mates", () => describeSuitesOnRings(256));

import { describeSuitesOnRings } from "../support/ring-suites";

describe("when all ranks of a node share a process", () => describeSuitesOnRings(256));

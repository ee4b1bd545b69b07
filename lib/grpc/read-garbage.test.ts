import { runInNewContext } from "node:vm";
import { ReadGarbage } from "./read-garbage";

test("a collection leaves the program's later contexts and workers with the globals that they had", () => {
  const before = runInNewContext("typeof gc");
  new ReadGarbage().add(2 ** 30);
  expect(runInNewContext("typeof gc")).toBe(before);
});

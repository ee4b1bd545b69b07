import { join } from "node:path";
import { checkWritable } from "./output-file";

test("an output that could not be written is refused before the work, by its flag", () => {
  expect(() => checkWritable(__dirname, "--html")).toThrow(/it is a folder\): change --html/);
  expect(() => checkWritable(join(__dirname, "none", "a"), "--out")).toThrow(/ENOENT.*change --out/);
  expect(() => checkWritable("new.html", "--html")).not.toThrow();
});

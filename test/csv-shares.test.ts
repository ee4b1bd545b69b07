import { join } from "node:path";
import { readPoints } from "../examples/k-means/points";
import { scratchFolder } from "./support/launch";
import { runWorld } from "./support/world";

// The examples are ES modules, which name each other's compiled files.
jest.mock("../examples/k-means/layout.js", () => jest.requireActual("../examples/k-means/layout"), {
  virtual: true,
});
jest.mock("../examples/k-means/records.js", () => jest.requireActual("../examples/k-means/records"), {
  virtual: true,
});

async function read(size, content, hints = {}) {
  const path = join(scratchFolder({ data: content }), "data");
  const shares = await runWorld({ size }, (world) => readPoints(world, path, hints));
  return { names: shares[0].names, points: shares.flatMap(({ points }) => points) };
}

describe.each([1, 3, 8])("the k-means example's reader on %d ranks", (size) => {
  test.each([
    ["a clean file", "é,note,y\n1.5,a,-2\n3,b,4e2\n5,c,0.25"],
    ["quoted line breaks", `"é",note,y\n1.5,"${'7,""x"",8\n\n'.repeat(40)}",-2\n"3","\n",4e2\n5,c,0.25\n`],
    [
      "decimal commas",
      "\uFEFFTitle\r\nMade;2024;\r\n\r\né;note;y\r\n1,5;a;-2\r\n;;\r\n3;b;4e2\r\n5;c;0,25\r\n",
    ],
    ["quoted decimal commas", 'é,note,y\n"1,5",a,-2\n3,b,4e2\n5,c,"0,25"\n'],
    ["tabs in a code page", Buffer.from("é\tnote\ty\n1.5\ta,b\t-2\n3\t\t4e2\n5\tc\t0.25\n", "latin1")],
    ["dates with dots", "day;é;y\n15.01.2024;1,5;-2\n1. 2. 2024;3;4e2\n03.02.24;5;0,25\n"],
    [
      "versions and addresses",
      "v,é,host,y\n1.2.3,1.5,10.0.0.1,-2\n2024.01.15,3,10.0.0.2,4e2\n2.0.0,5,10.0.0.3,0.25\n",
    ],
    ["an unnamed index", ",é,y\n0,1.5,-2\n1,3,4e2\n2,5,0.25\n"],
  ])("reads %s", async (_, content) => {
    expect(await read(size, content)).toEqual({
      names: ["é", "y"],
      points: [
        [1.5, -2],
        [3, 400],
        [5, 0.25],
      ],
    });
  });

  test.each([
    ['n,x,y\n"a\nb",1,2\n\nc,3,4\n"d\ne",5,n/a\nf,?,8\n', 'line 7, column 3 (y): "n/a" is not a number'],
    ["x,y\n1,2\n3,4\n,6\n", 'line 4, column 1 (x): "" is not'],
    ["x,y\n1,2\n3,4\n5\n", "line 4: expected 2 cells, and found 1"],
    ['x,y,n\n1,2,a\n3,4,b\n5,6,7" disc\n8,9,c\n1,2,d\n', "line 4, column 3: a quote is out of place"],
    ['x,y,n\n1,2,a\n3,4,"b\n5,6,c\n', "line 3, column 3: a quote is out of place"],
    ["n,x\na,1\nb,2\nTotal,3\n\n", "line 4 looks like a summary"],
    ["x;y\n1.234;2\n3;4\n", "pass --decimal"],
    ["x;y\n1.234.567,5;2\n2.000.000;4\n", 'line 2, column 1 (x): "1.234.567,5" is not'],
    ["1,2\n3,4\n", "pass --header 1 if it names the columns, or --header 0"],
  ])("names the fault in %j", async (content, message) => {
    await expect(read(size, content)).rejects.toThrow(message);
  });

  test("takes the user's word", async () => {
    const hints = { header: "0", decimal: ",", columns: "2" };
    expect(await read(size, "1;1,234\n2;5\n", hints)).toEqual({ names: ["2"], points: [[1.234], [5]] });
  });
});

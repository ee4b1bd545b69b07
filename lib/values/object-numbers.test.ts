import { ObjectNumbers } from "./object-numbers";

test.each([2, 3, 4, 10])("%i objects keep their numbers across pages of 3", (count) => {
  const numbers = new ObjectNumbers(3);
  const objects = Array.from({ length: count }, () => ({}));
  for (const object of objects) expect(numbers.visit(object)).toBeUndefined();
  expect(objects.map((object) => numbers.visit(object))).toEqual([...objects.keys()]);
});

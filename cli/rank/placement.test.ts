import { place } from "./placement";

const job = { RANKWIRE_COORDINATOR: "head:7400", SLURM_NTASKS: "8", SLURM_PROCID: "1" };

test("a flag wins over our variable, which wins over Kubernetes, and that over Slurm", () => {
  expect(place({}, job)).toEqual({ rank: 1, size: 8 });
  expect(place({}, { ...job, JOB_COMPLETION_INDEX: "2" }).rank).toBe(2);
  expect(place({}, { ...job, JOB_COMPLETION_INDEX: "2", RANKWIRE_RANK: "0" }).rank).toBe(0);
  expect(place({ rank: 4, size: 5 }, { ...job, RANKWIRE_RANK: "3" })).toEqual({ rank: 4, size: 5 });
});

test.each([
  [{ ...job, SLURM_PROCID: "x" }, "SLURM_PROCID must be"],
  [{ ...job, SLURM_PROCID: "8" }, "no rank 8 in a job of 8"],
  [{ ...job, SLURM_NTASKS: "" }, "pass --size"],
  [{ ...job, RANKWIRE_COORDINATOR: "" }, "pass --coordinator"],
])("%j is refused", (environment, message) => {
  expect(() => place({}, environment)).toThrow(message);
});

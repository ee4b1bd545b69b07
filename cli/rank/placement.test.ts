import { meet, place } from "./placement";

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

describe("with no coordinator", () => {
  const step = { SLURM_JOB_ID: "7", SLURM_STEP_ID: "0", SLURM_NTASKS: "8", SLURM_PROCID: "1" };
  const mpirun = { OMPI_COMM_WORLD_RANK: "3", OMPI_COMM_WORLD_SIZE: "4", OMPI_COMM_WORLD_LOCAL_SIZE: "2" };

  // As `scontrol show hostnames` begins for each.
  test.each([
    ["a,b", "a"],
    ["gpu[07-09,12]-ib,login", "gpu07-ib"],
    ["rack[1-2]n[3,5]", "rack1n3"],
    ["login,n[1-3]", "login"],
  ])("the tasks on %s meet on %s", (SLURM_STEP_NODELIST, host) => {
    expect(meet({}, { ...step, SLURM_STEP_NODELIST })).toMatchObject({ job: "slurm-7.0", address: { host } });
  });

  test("the tasks of a step agree on a port, and the next step has another", () => {
    const portOf = (more) => meet({}, { ...step, SLURM_STEP_NODELIST: "a,b", ...more }).address.port;
    expect(portOf({ SLURM_PROCID: "5" })).toBe(portOf({}));
    expect(portOf({ SLURM_STEP_ID: "1" })).not.toBe(portOf({}));
  });

  test("tasks on one host meet on loopback, and the flag wins over the scheduler", () => {
    const alone = { ...step, SLURM_STEP_NODELIST: "a", SLURM_STEP_NUM_NODES: "1" };
    expect(meet({}, alone).address.host).toBe("127.0.0.1");
    expect(meet({}, alone, "b:9").address).toEqual({ host: "b", port: 9 });
  });

  test("mpirun's numbers win over those of its Slurm step, unless the job has a size of its own", () => {
    const environment = { ...step, ...mpirun, SLURM_JOB_NODELIST: "n[1-2]", SLURM_STEP_NODELIST: "n2" };
    expect(meet({}, environment).address.host).toBe("n1");
    expect(place({ coordinator: "a:1" }, environment)).toMatchObject({ rank: 3, size: 4 });
    expect(place({ coordinator: "a:1", size: 8 }, mpirun).rank).toBeUndefined();
  });

  test("mpirun on several hosts needs the flag", () => {
    expect(meet({}, mpirun)).toBeUndefined();
    expect(() => place({}, mpirun)).toThrow("--first-host");
  });
});

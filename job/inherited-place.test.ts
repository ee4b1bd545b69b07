import { claimPlace, leaveInheritedPlace } from "./inherited-place";

const PLACE = { RANKWIRE_COORDINATOR: "host:7400", RANKWIRE_RANK: "1", RANKWIRE_RECORD: "trace" };

/** The environment of a child, whose parent has claimed PLACE. */
function inherited() {
  const environment = { ...PLACE, RANKWIRE_EAGER_BYTES: "8", RANKWIRE_PLACE_OWNER: "" };
  claimPlace(environment);
  environment.RANKWIRE_PLACE_OWNER = environment.RANKWIRE_PLACE_OWNER.replace(/^\d+/, String(process.ppid));
  return environment;
}

test("a child keeps the job's settings, but not its parent's place or recording", () => {
  const environment = inherited();
  leaveInheritedPlace(environment);
  expect(environment).toEqual({ RANKWIRE_EAGER_BYTES: "8" });
});

test("a child keeps a place that its parent chose for it", () => {
  const environment = { ...inherited(), RANKWIRE_JOB: "another" };
  leaveInheritedPlace(environment);
  expect(environment).toMatchObject({ ...PLACE, RANKWIRE_JOB: "another" });
});

test("the owner keeps its place", () => {
  const environment = { ...PLACE };
  claimPlace(environment);
  leaveInheritedPlace(environment);
  expect(environment).toMatchObject(PLACE);
});

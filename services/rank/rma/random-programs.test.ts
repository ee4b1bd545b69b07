import { checkRandomProgram } from "../../../test/support/window-programs";
import { describeOnBothStores } from "../../../test/support/windows";

describeOnBothStores("random programs of fences and locks", (runWorld) => {
  test.each([...Array(24).keys()])("seed %i agrees with the serial model", (seed) =>
    checkRandomProgram(runWorld, 1 + (seed % 6), seed),
  );

  test.each([...Array(8).keys()])("seed %i agrees with it on a window with noLocks", (seed) =>
    checkRandomProgram(runWorld, 2 + (seed % 4), seed, 8, true),
  );
});

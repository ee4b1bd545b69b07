import { checkRandomProgram } from "../../../test/support/window-programs";
import { describeOnBothStores } from "../../../test/support/windows";

describeOnBothStores("random programs of fences and locks", (runWorld) => {
  test.each([...Array(24).keys()])("seed %i agrees with the serial model", (seed) =>
    checkRandomProgram(runWorld, 1 + (seed % 6), seed),
  );
});

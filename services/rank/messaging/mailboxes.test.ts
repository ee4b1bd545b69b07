import { runWorld, TINY } from "../../../test/support/world";
import { channelOf } from "../api/communicators/state";

const turns = async (count) => {
  for (let turn = 0; turn < count; turn++) await new Promise((resolve) => setImmediate(resolve));
};

// A warning of messages that were never received would fail these jobs.
describe.each([1, 2, 3])("a revoked communicator leaves no mailbox (seed %i)", (seed) => {
  test.each([
    ["the revocation comes after free", 1],
    ["messages come after revoke and free", 0],
  ])("when %s", async (_, revoker) => {
    const mailboxes = await runWorld({ size: 2, seed, settings: TINY }, async (world) => {
      const comm = await world.dup();
      const sends = [];
      if (world.rank === 1) {
        for (let tag = 0; tag < 20; tag++) sends.push(comm.send(tag, { dest: 0, tag }));
        await turns(revoker * 50);
      }
      if (world.rank === revoker) comm.revoke();
      comm.free();
      await Promise.allSettled(sends);
      await turns(200);
      await world.barrier();
      return channelOf(world).endpoint.mailboxes().size;
    });
    expect(mailboxes).toEqual([1, 1]);
  });
});

import { runWorld } from "../../../test/support/world";

const messageOf = (request) => request.then(String, (error) => error.message);

test("every constructor refuses an option that it does not have, and the parent stays usable", async () => {
  const [{ messages, total }] = await runWorld({ size: 2 }, async (world) => {
    const grid = await world.createCart({ dims: [2] });
    const link = await world.self.createIntercomm({ peer: world, remoteLeader: 1 - world.rank });
    const messages = await Promise.all(
      [
        world.split({ colour: 0 }),
        world.splitByNode({ color: 0 }),
        world.dup({ timeout: 1 }),
        world.create(world.group, { tag: 1 }),
        world.createGroup(world.group, { tags: 1 }),
        world.createCart({ dims: [2], periods: [true] }),
        world.createDistGraph({ edges: [], reorder: true }),
        world.createDistGraphAdjacent({ sources: [], destinations: [], weights: [] }),
        world.self.createIntercomm({ peer: world, remoteLeader: 1 - world.rank, leader: 0 }),
        grid.sub([true], { key: 0 }),
        link.dup({ timeout: 1 }),
        link.split({ colour: 0 }),
        link.create(link.group, { tag: 1 }),
        link.merge({ hi: true }),
      ].map(messageOf),
    );
    return { messages, total: await world.allreduce(1, "sum") };
  });
  expect(messages[0]).toBe("MPI_ERR_ARG: split has no option `colour`: it takes `color`, `key`, `signal`");
  for (const message of messages) expect(message).toMatch(/^MPI_ERR_ARG: \w+ has no option `\w+`: it takes/);
  expect(total).toBe(2);
});

test("a grid serves as the options of another", async () => {
  const shapes = await runWorld({ size: 2 }, async (world) => {
    const copy = await world.createCart(await world.createCart({ dims: [2, 1], periodic: [true, false] }));
    return [copy.dims, copy.periodic];
  });
  expect(shapes[0]).toEqual([
    [2, 1],
    [true, false],
  ]);
});

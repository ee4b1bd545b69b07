import { Journal } from "./journal";

const call = (name, scope, facts = {}) => ({ name, scope: { id: 0, name: scope }, ...facts });

test("another thread's view gives the last eight calls, without the polls", () => {
  const journal = new Journal();
  for (let tag = 0; tag < 20; tag++) journal.note(call("send", "world", { peer: 1, tag }));
  for (const poll of ["iprobe", "improbe", "testany"]) journal.note(call(poll, "world"));
  journal.note(call("barrier", "räume", { sequence: 3 }));
  const sends = [13, 14, 15, 16, 17, 18, 19].map((tag) => `send(peer 1, tag ${tag}) on world`);
  expect(new Journal(journal.buffer).recent()).toEqual([...sends, "barrier() #3 on räume"]);
  expect(journal.calls).toBe(21);
});

test("any number of names fits, and no call is shown under another's", () => {
  const journal = new Journal();
  for (let sequence = 0; sequence < 3000; sequence++) {
    journal.note(call("dup", `communicator-${sequence}`, { sequence }));
    const recent = journal.recent();
    expect(recent.at(-1)).toBe(`dup() #${sequence} on communicator-${sequence}`);
    expect(recent[0]).toMatch(/^dup\(\) #(\d+) on communicator-\1$/);
  }
});

import { ResumingLine } from "./resuming-line";

test("a rank keeps the line to a silent coordinator open until it hears on another", () => {
  const lines = [0, 1].map(() => ({ listen: jest.fn(), send: jest.fn(), close: jest.fn() }));
  const line = new ResumingLine(lines[0], (onReached) => (onReached(lines[1]), () => undefined));
  line.listen({ onEvent: () => undefined, onLost: () => undefined });
  line.abandon("silent");
  expect(lines[0].close).not.toHaveBeenCalled();
  lines[1].listen.mock.calls[0][0].onEvent({ $case: "rollCall", value: { epoch: 1, number: 0, forget: [] } });
  expect(lines.map(({ close }) => close.mock.calls.length)).toEqual([1, 0]);
});

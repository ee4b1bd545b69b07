// Trains a small network to tell two spirals apart. Each rank has the whole model and a block of every batch. A
// layer's gradient starts its allreduce as soon as it is known, and travels while the layers below are worked out.
//
//   rankwire run -n 4 train.ts [--steps 300] [--no-overlap]
import { parseArgs } from "node:util";
import { blockRange, type Communicator, run } from "rankwire";

const WIDTHS = [2, 32, 32, 32, 1];
const BATCH = 128;
const TEST_SAMPLES = 1000;
const LEARNING_RATE = 0.05;
const MOMENTUM = 0.9;

/** Sample n is the same on every rank. Irrational steps spread the samples evenly. */
function sample(n: number): { point: Float64Array; label: number } {
  const radius = 0.3 + 1.7 * ((n * Math.SQRT2) % 1);
  const angle = 3 * radius + Math.PI * (n % 2) + ((n * Math.E) % 1);
  return { point: Float64Array.of(radius * Math.cos(angle), radius * Math.sin(angle)), label: n % 2 };
}

/** tanh(weights · input + bias). Each output has a row of weights, which ends in its bias. */
class Layer {
  readonly weights: Float64Array;
  readonly gradient: Float64Array;
  private readonly velocity: Float64Array;

  constructor(
    readonly inputs: number,
    readonly outputs: number,
  ) {
    this.gradient = new Float64Array(outputs * (inputs + 1));
    this.velocity = this.gradient.slice();
    this.weights = this.gradient.map((_, i) => Math.sin((i + outputs) ** 2) * Math.sqrt(2 / inputs));
  }

  forward(input: Float64Array): Float64Array {
    const { weights, inputs } = this;
    const output = new Float64Array(this.outputs);
    for (let unit = 0, row = 0; unit < output.length; unit++, row += inputs + 1) {
      let sum = weights[row + inputs]!;
      for (let i = 0; i < inputs; i++) sum += weights[row + i]! * input[i]!;
      output[unit] = Math.tanh(sum);
    }
    return output;
  }

  /** Adds one sample to the gradient. Takes the loss's slope by each output, and gives it by each input. */
  backward(input: Float64Array, output: Float64Array, slopes: Float64Array): Float64Array {
    const { weights, gradient, inputs } = this;
    const below = new Float64Array(inputs);
    for (let unit = 0, row = 0; unit < output.length; unit++, row += inputs + 1) {
      const slope = slopes[unit]! * (1 - output[unit]! ** 2);
      gradient[row + inputs]! += slope;
      for (let i = 0; i < inputs; i++) {
        gradient[row + i]! += slope * input[i]!;
        below[i]! += slope * weights[row + i]!;
      }
    }
    return below;
  }

  descend(): void {
    const { weights, gradient, velocity } = this;
    for (let i = 0; i < weights.length; i++) {
      velocity[i] = MOMENTUM * velocity[i]! + gradient[i]! / BATCH;
      weights[i]! -= LEARNING_RATE * velocity[i]!;
    }
    gradient.fill(0);
  }
}

/** For this rank's block of some samples: the input and every layer's output, and how far the last is off. */
function predict(
  world: Communicator,
  layers: Layer[],
  first: number,
  count: number,
): { trace: Float64Array[]; miss: number }[] {
  const { start, end } = blockRange(count, world);
  return Array.from({ length: end - start }, (_, index) => {
    const { point, label } = sample(first + start + index);
    const trace = [point];
    for (const layer of layers) trace.push(layer.forward(trace.at(-1)!));
    return { trace, miss: trace.at(-1)![0]! - (2 * label - 1) };
  });
}

async function trainStep(
  world: Communicator,
  layers: Layer[],
  step: number,
  overlap: boolean,
): Promise<void> {
  const predictions = predict(world, layers, TEST_SAMPLES + step * BATCH, BATCH);
  let slopes = predictions.map(({ miss }): Float64Array => Float64Array.of(miss));
  const requests: Promise<Float64Array>[] = [];
  for (const [depth, layer] of [...layers.entries()].reverse()) {
    slopes = predictions.map(({ trace }, index) =>
      layer.backward(trace[depth]!, trace[depth + 1]!, slopes[index]!),
    );
    requests.push(world.allreduce(layer.gradient, "sum", { into: layer.gradient }));
    // Requests advance only when the event loop turns. A test gives it one turn, and waits for nobody.
    await (overlap ? world.testall(requests) : Promise.all(requests));
  }
  await Promise.all(requests);
  for (const layer of layers) layer.descend();
}

await run(async (world) => {
  const { values } = parseArgs({
    options: { steps: { type: "string", default: "300" }, "no-overlap": { type: "boolean", default: false } },
  });
  if (!/^[1-9]\d{0,6}$/.test(values.steps)) throw `--steps must be from 1 to 9999999, not "${values.steps}"`;
  const steps = Number(values.steps);
  const layers = WIDTHS.slice(1).map((outputs, depth) => new Layer(WIDTHS[depth]!, outputs));

  const began = world.wtime();
  for (let step = 1; step <= steps; step++) {
    await trainStep(world, layers, step, !values["no-overlap"]);
    if (step % Math.ceil(steps / 5) !== 0 && step !== steps) continue;
    const misses = Float64Array.from(predict(world, layers, 0, TEST_SAMPLES), ({ miss }) => miss);
    const loss = (await world.exactSum(misses.map((miss) => miss ** 2))) / TEST_SAMPLES;
    const right = await world.allreduce(misses.filter((miss) => Math.abs(miss) < 1).length, "sum");
    if (world.rank === 0)
      console.log(
        `step ${step}: loss ${loss.toPrecision(4)}, ${right} of ${TEST_SAMPLES} unseen points right`,
      );
  }
  if (world.rank === 0) console.log(`trained in ${(world.wtime() - began).toFixed(2)} s`);
});

/** Small tasks, and what the tests of both backends share. */
import * as tf from '@tensorflow/tfjs';
import { expect, it, vi } from 'vitest';
import { indices } from '../../base/lists.ts';
import { Random } from '../../base/random.ts';
import { bytesOfFiles, folderFromBytes } from '../../model/in-memory.ts';
import { filesOf, fixtureFolder, fixtureJson } from '../../model/testing/folders.ts';
import { stateVectors, type LabelledCases } from './cases.ts';
import { Block } from './compute/block.ts';
import { playOnDevice } from './compute/device-play.ts';
import { openDevice } from './compute/device.ts';
import { playFromTable } from './compute/mask-table.ts';
import { Network } from './compute/network.ts';
import { classifierGradient, Optimiser, policyGradient } from './compute/optimiser.ts';
import { PolicyTrainer } from './compute/trainer.ts';
import { resolveConfig, type VerifiableRLConfig } from './config.ts';
import { readSavedModel } from './files/saved-model.ts';
import { casesToPredict, casesToTrainOn } from './inputs.ts';
import { VerifiableRL } from './model.ts';
import { slotsOf } from './slots.ts';
import { CLINIC_SLOTS, clinicTable } from './tables/clinic.ts';
import type { RunInputs } from './tables/prepare.ts';
import { TableRun } from './tables/run.ts';
import { STUDIO_PRESET, type TableSettings } from './tables/settings.ts';
import type { Backend, QueryResult, TableRunEvent } from './types.ts';
import { freshWeights, widthsOf } from './weights.ts';

export type PythonResult = Pick<QueryResult, 'probability' | 'prediction' | 'decisionPath'>;

/** Written by python/make_vrl_fixture.py. */
export const FIXTURE = fixtureFolder('vrl');
export const EXPECTED = fixtureJson<{
  features: Record<string, number[][]>;
  results: PythonResult[];
  training: Record<'steps' | 'rate' | 'clip', number> &
    Record<'masks' | 'labels' | 'classifier' | 'policy' | 'expected_return', number[]> & { targets: number[][] };
}>('vrl/expected.json');

export const SMALL = { policy_hidden: 8, clf_hidden: 8, n_rollouts: 2, update_every: 10, freeze_clf_updates: 0 };
export const OPTIONS = { mask_revealed: true, train_empty_state: true, mask_bits: true, slot_costs: true };

export function expectSameResults(actual: readonly QueryResult[], expected: readonly PythonResult[]): void {
  const calls = (results: readonly PythonResult[]): unknown =>
    results.map((each) => [each.prediction, each.decisionPath]);
  expect(calls(actual)).toEqual(calls(expected));
  actual.forEach(({ probability }, row) =>
    expect(Math.abs(probability - expected[row].probability)).toBeLessThan(1e-5),
  );
}

/** Slots of one normal feature. The label is the sign of the first. */
export function signTask(slotCount: number, rows: number): { names: string[]; X: number[][][]; y: number[] } {
  const random = new Random(slotCount, rows);
  const X = indices(slotCount).map(() => indices(rows).map(() => [random.normal()]));
  return { names: indices(slotCount).map((slot) => `s${slot}`), X, y: X[0].map(([value]) => Number(value > 0)) };
}

export function signCases(slotCount: number, rows: number, config: VerifiableRLConfig): LabelledCases {
  const { names, X, y } = signTask(slotCount, rows);
  return casesToTrainOn({ slots: names.map((name) => ({ name })), config, features: X }, y);
}

/** A run that takes a moment, and learns little. */
export function briefRun(settings: Partial<TableSettings> = {}): RunInputs {
  const brief = { ...SMALL, pretrain_epochs: 2, max_updates: 8, eval_steps: 3, clf_target_update_every: 3 };
  const buffers = { policy_sample: 64, clf_sample: 64, policy_replay_max: 100, clf_replay_max: 500 };
  return {
    train: clinicTable(70),
    slots: CLINIC_SLOTS,
    settings: { ...STUDIO_PRESET, ...brief, ...buffers, ...settings },
  };
}

/** Up to `most` events, without their timings. */
export async function eventsOf(run: TableRun, most = Infinity): Promise<TableRunEvent[]> {
  const events: TableRunEvent[] = [];
  for await (const event of run.events()) {
    if (events.push(event.type === 'step' ? { ...event, seconds: 0 } : event) >= most) break;
  }
  return events;
}

/** Every way in which a tensor's values reach the host. */
async function readBacksIn(work: () => Promise<unknown>): Promise<number> {
  const spies = [vi.spyOn(tf.Tensor.prototype, 'data'), vi.spyOn(tf.Tensor.prototype, 'dataSync')];
  await work();
  const count = spies[0].mock.calls.length + spies[1].mock.calls.length;
  for (const spy of spies) spy.mockRestore();
  return count;
}

export function testBackend(backend: Backend): void {
  it("gives PyTorch's probabilities and paths from its checkpoint", async () => {
    const model = await VerifiableRL.load(filesOf(FIXTURE), { device: backend });
    expectSameResults(await model.predictPaths(EXPECTED.features), EXPECTED.results);
    expect(model.backend).toBe(backend);
  });

  it.each(['classifier', 'policy', 'expected_return'] as const)(
    "takes PyTorch's clipped Adam steps: %s",
    async (loss) => {
      const { steps, rate, clip, masks, labels, targets } = EXPECTED.training;
      const { fitted } = await readSavedModel(filesOf(FIXTURE));
      const isOurs = loss === 'expected_return';
      const config = { ...fitted.config, expected_return: isOurs, mask_revealed: isOurs };
      const cases = casesToPredict({ slots: slotsOf(fitted.layout), config, features: EXPECTED.features });
      const batch = masks.map((mask, row) => ({ row, mask: BigInt(mask), target: targets[row] }));
      const role = loss === 'classifier' ? loss : 'policy';
      const optimiser = new Optimiser(
        (await openDevice(backend))!,
        widthsOf(fitted.layout, config)[role],
        fitted[role],
      );
      const lossGradient =
        loss === 'classifier' ? classifierGradient(batch, Uint8Array.from(labels)) : policyGradient(batch, config);
      for (let step = 0; step < steps; step++)
        optimiser.step(stateVectors(cases, batch, config), lossGradient, { rate, clip });
      const { weights } = await optimiser.state();
      optimiser.dispose();
      const farthest = (from: ArrayLike<number>): number =>
        Math.max(...weights.map((each, i) => Math.abs(each - from[i])));
      expect(farthest(fitted[role])).toBeGreaterThan(rate);
      expect(farthest(EXPECTED.training[loss])).toBeLessThan(1e-5);
    },
  );

  it.each([
    ["think-reason-learn's rules", {}, false],
    ['our options', OPTIONS, false],
    ['a supervisor', OPTIONS, true],
  ])(
    'plays the same episodes and rollouts on the device as from the table, under %s',
    async (_, options, isAdvised) => {
      const config = resolveConfig({ ...SMALL, ...options, eps: 0.4 });
      const cases = signCases(4, 12, config);
      const device = (await openDevice(backend))!;
      const [policy, classifier] = Object.values(widthsOf(cases.layout, config)).map(
        (widths) =>
          new Network(
            device,
            widths,
            freshWeights(widths, new Random(3)).map((weight) => 2 * weight),
          ),
      );
      const advice = isAdvised
        ? (shares: number[]) => Promise.resolve(shares.map((share, action) => share * (5 - action) ** 2))
        : undefined;
      const block = new Block({ cases, config, policy, classifier, advice }, indices(12).reverse(), 1, 0);
      const [table, played] = [await playFromTable(block), await playOnDevice(block)];
      policy.dispose();
      classifier.dispose();
      const loosely = (value: unknown): unknown => {
        if (typeof value === 'number') return expect.closeTo(value, 4);
        if (Array.isArray(value)) return value.map(loosely);
        return typeof value === 'object'
          ? Object.fromEntries(Object.entries(value!).map(([key, each]) => [key, loosely(each)]))
          : value;
      };
      expect(played).toEqual(loosely(table));
      expect(new Set(table.roots.flatMap(({ rollouts }) => rollouts.map(({ depth }) => depth))).size).toBe(4);
    },
  );

  it.each([5, 40])('reads back once an update and leaks no tensor, with %i slots', async (slotCount) => {
    const config = resolveConfig({
      ...SMALL,
      ...OPTIONS,
      max_steps: 2,
      n_rollouts: 1,
      clf_sample: 64,
      clf_target_update_every: 2,
    });
    const device = (await openDevice(backend))!;
    const before = tf.memory().numTensors;
    const trainer = new PolicyTrainer(device, { cases: signCases(slotCount, 35, config), config, seed: 1 });
    const held = tf.memory().numTensors;
    for (let update = 0; update < 3; update++) {
      expect(await readBacksIn(() => trainer.update())).toBe(1);
      expect(tf.memory().numTensors).toBe(held);
    }
    trainer.dispose();
    expect(tf.memory().numTensors).toBe(before);
  });

  it('leaks no tensor over pretraining, a fit and a prediction', async () => {
    const { names, X, y } = signTask(3, 20);
    const model = new VerifiableRL(names, { config: SMALL, device: backend, randomState: 1 });
    const before = tf.memory().numTensors;
    await model.fit(X, y, { pretrainedClassifier: await model.pretrainClassifier(X, y, { epochs: 2 }) });
    await model.predict(X);
    expect(tf.memory().numTensors).toBe(before);
  });

  it('resumes exactly, from pretraining, from step 0 and from the midst of a pass', async () => {
    const inputs = briefRun({ device: backend });
    const whole = await TableRun.open(inputs);
    const [expected, last] = [await eventsOf(whole), await bytesOfFiles(await whole.checkpoint())];
    whole.dispose();

    const events: TableRunEvent[] = [];
    let files: Record<string, Uint8Array> | undefined;
    for (const most of [1, 2, 4, Infinity]) {
      // Left to choose, a resume takes the backend that its checkpoint names.
      const run = await TableRun.open(files ? briefRun() : inputs, files && folderFromBytes(files));
      expect(run.backend).toBe(backend);
      events.push(...(await eventsOf(run, most)));
      files = await bytesOfFiles(await run.checkpoint());
      run.dispose();
    }
    expect(events).toEqual(expected);
    for (const path of ['optimizer.safetensors', 'policy.safetensors', 'table.json'])
      expect(files![path]).toEqual(last[path]);
  });
}

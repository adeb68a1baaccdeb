/** Checks of the kernels that read logits. */
import { hashKey } from '../../base/random.ts';
import { CURSOR_WORDS, stepAutomaton } from '../kernels/automaton.ts';
import { moveColumns, type Columns } from '../kernels/columns.ts';
import { maskWords, NO_MASK, setBit } from '../kernels/distribution.ts';
import { logprobs } from '../kernels/logprobs.ts';
import { sample, type SamplingSettings } from '../kernels/sample.ts';
import { roundUpTo4, type DeviceBuffer } from '../view.ts';
import { check, expectClose, expectThat, range, total, type KernelCheck } from './harness.ts';

function maskOf(vocabSize: number, has: (id: number) => boolean): number[] {
  const mask = new Uint32Array(maskWords(vocabSize));
  for (let id = 0; id < vocabSize; id++) if (has(id)) setBit(mask, id);
  return [...mask];
}

/** Scores of minus infinity are barred. */
function softmax(scores: readonly number[]): { probabilities: number[]; entropy: number } {
  const largest = scores.reduce((a, b) => Math.max(a, b));
  const mass = total(scores.length, (id) => Math.exp(scores[id] - largest));
  const probabilities = scores.map((score) => Math.exp(score - largest) / mass);
  return {
    probabilities,
    entropy: -total(scores.length, (id) => probabilities[id] * Math.log(probabilities[id] || 1)),
  };
}

const logprobsCheck = check('log-probabilities', async (bench, gpu) => {
  for (const vocabSize of [7, 1031, 151_937]) {
    const [rows, temperature] = [3, 0.7];
    const logits = bench
      .grid(rows, roundUpTo4(vocabSize))
      .map((row) => row.map((value) => Math.fround(3 * value + 90)));
    const allows = (row: number, id: number): boolean => id < vocabSize && (row !== 1 || id % 3 === 0);
    const targets = [[vocabSize - 1], [0, 3, 3, 6], [2, 1]].map((ids) =>
      ids.map((id) => ({ id, weight: 0.5 - id / vocabSize, entropyWeight: 0.25 })),
    );
    const flat = Float32Array.from(targets.flat().flatMap(({ weight, entropyWeight }) => [0, weight, entropyWeight]));
    targets.flat().forEach(({ id }, i) => (new Uint32Array(flat.buffer)[3 * i] = id));
    const distributions = logits.map((row, r) =>
      softmax(row.map((value, id) => (allows(r, id) ? value / temperature : -Infinity))),
    );
    const results = distributions.flatMap(({ probabilities, entropy }, r) =>
      targets[r].flatMap(({ id }) => [Math.log(probabilities[id]), entropy]),
    );
    const gradient = distributions.map(({ probabilities, entropy }, r) =>
      probabilities.map((p, id) =>
        total(targets[r].length, (t) => {
          const { id: wanted, weight, entropyWeight } = targets[r][t];
          return (
            (weight * (Number(id === wanted) - p) - entropyWeight * p * (Math.log(p || 1) + entropy)) / temperature
          );
        }),
      ),
    );
    for (const backward of [false, true]) {
      const job = {
        ...{ rows, vocabSize, temperature, firstQuery: 1, logits: bench.matrix(logits), targets: bench.upload(flat) },
        masks: bench.words([0, ...maskOf(vocabSize, (id) => allows(1, id))]),
        queries: bench.words([0, 0, 0, 0, 1, NO_MASK, 1, 5, 1, 5, 7, NO_MASK]),
        results: bench.upload(new Float32Array(results.length)),
      };
      logprobs(gpu, job, backward);
      expectClose(`results among ${vocabSize}`, new Float32Array(await gpu.read(job.results)), results);
      await bench.expectMatrix(`logits of ${vocabSize}`, job.logits, backward ? gradient : logits);
    }
  }
});

/** transformers' processors, one after another, by sorting. */
function processed(logits: readonly number[], settings: SamplingSettings, seen: (id: number) => boolean): number[] {
  const { temperature, topK = Infinity, topP = 1, minP = 0, repetitionPenalty: penalty = 1 } = settings;
  const scores = logits.map(
    (value, id) => (seen(id) ? (value < 0 ? value * penalty : value / penalty) : value) / (temperature || 1),
  );
  const order = [...scores.keys()].filter((id) => scores[id] > -Infinity).sort((a, b) => scores[b] - scores[a]);
  const top = order.slice(0, temperature === 0 ? 1 : topK);
  const { probabilities } = softmax(top.map((id) => scores[id]));
  let above = 0;
  const kept = new Set(
    top.filter(
      (_, i) => (above += probabilities[i]) - probabilities[i] < topP && probabilities[i] >= minP * probabilities[0],
    ),
  );
  return softmax(scores.map((score, id) => (kept.has(id) ? score : -Infinity))).probabilities;
}

function sampleCheck(vocabSize: number, rows: number, settings: SamplingSettings, masked = false): KernelCheck {
  return check(
    `sampling among ${vocabSize}${masked ? ', masked' : ''}, ${JSON.stringify(settings)}`,
    async (bench, gpu) => {
      const values = bench.grid(1, roundUpTo4(vocabSize))[0].map((value) => 2 * value);
      const [allows, seen] = [
        (id: number): boolean => id < vocabSize && (!masked || id % 5 > 0),
        (id: number): boolean => id % 2 === 0,
      ];
      const everyRow = (mask: number[]): DeviceBuffer => bench.words(range(rows + 1, () => mask).flat());
      const job = {
        ...{ ...settings, rows, vocabSize, masked, firstRow: 1, firstToken: 0, firstId: 2 },
        logits: { ...bench.matrix([values]), stride: 0 },
        // Half the rows differ only by position, and half only by key.
        keys: bench.words(range(rows + 1, (row) => hashKey(Math.min(row, rows / 2)))),
        tokens: bench.words(range(rows, (row) => [Math.max(0, row - rows / 2 + 1), 0, 0, 0]).flat()),
        masks: everyRow(maskOf(vocabSize, allows)),
        seen: everyRow(maskOf(vocabSize, seen)),
        draws: bench.upload(new Float32Array(3 * rows)),
        ids: bench.upload(new Uint32Array(rows + 2)),
      };
      sample(gpu, job);
      const draws = await gpu.read(job.draws);
      const ids = range(rows, (row) => new Uint32Array(draws)[3 * row]);
      const logits = values.map((value, id) => (allows(id) ? value : -Infinity));
      const plain = softmax(logits.map((value) => value / (settings.temperature || 1)));
      const reported = new Float32Array(draws).filter((_, i) => i % 3 > 0);
      expectClose(
        'reported',
        reported,
        ids.flatMap((id) => [Math.log(plain.probabilities[id]), plain.entropy]),
      );
      expectClose('next ids', new Uint32Array(await gpu.read(job.ids, 8)), ids, 0);

      for (const [id, p] of processed(logits, settings, seen).entries()) {
        const count = ids.filter((drawn) => drawn === id).length;
        const slack = p === 0 ? 0 : 3 + 4.5 * Math.sqrt(rows * p * (1 - p));
        const missing = count === 0 && rows * p > 10;
        const isNear = !missing && Math.abs(count - rows * p) <= slack;
        expectThat(isNear, `id ${id} came ${count} times, not about ${rows * p}`);
      }
    },
  );
}

const automatonCheck = check('automaton', async (bench, gpu) => {
  const vocabSize = 2100;
  const isFree = (id: number): boolean => id % 7 === 3;
  // State 0 offers options 0 and 1 behind id 40, and option 2 behind id 2099. State 1 tells 0 from 1. State 2 is free.
  const states = [12, 20, NO_MASK, 0, 20, 28, NO_MASK, 0, 28, 32, 32, 2];
  const edges = [40, 1, 0, 2, 2099, 2, 2, 3, 5, 2, 0, 1, 6, 2, 1, 2, 8, 0, 0, 0];
  const walks = [
    { ids: [40, 5, 10, 8, 40], allowed: [[5, 6], 'free', 'free', [40, 2099], [6]] },
    { ids: [2099, 8, 40, 6, 8], allowed: ['free', [40], [5, 6], 'free', [40]] },
  ] as const;
  const job = {
    rows: 2,
    vocabSize,
    table: bench.words([...states, ...edges, ...maskOf(vocabSize, isFree)]),
    cursors: bench.upload(new Uint32Array(2 * CURSOR_WORDS)),
    masks: bench.upload(new Uint32Array(2 * maskWords(vocabSize))),
    ids: bench.words(range(5, (step) => walks.map(({ ids }) => ids[step])).flat()),
  };
  for (let step = -1; step < 5; step++) {
    stepAutomaton(gpu, { ...job, firstId: step < 0 ? undefined : 2 * step });
    const expected = walks.flatMap((walk) => {
      const allowed: readonly number[] | 'free' = step < 0 ? [40, 2099] : walk.allowed[step];
      return maskOf(vocabSize, (id) => (allowed === 'free' ? isFree(id) || id === 8 : allowed.includes(id)));
    });
    expectClose(`masks after step ${step}`, new Uint32Array(await gpu.read(job.masks)), expected, 0);
  }
});

const columnsCheck = check('moving columns', async (bench, gpu) => {
  const [ids, wide, narrow] = [[9, 0, 70, 3], bench.grid(19, 72), bench.grid(19, 4)];
  const jobOf = (): Columns => ({
    rows: 19,
    columns: 4,
    ids: bench.words(ids),
    wide: bench.matrix(wide),
    narrow: bench.matrix(narrow),
  });
  const [spreading, picking] = [jobOf(), jobOf()];
  moveColumns(gpu, spreading, 'wide');
  moveColumns(gpu, picking, 'narrow');
  await bench.expectMatrix(
    'spread',
    spreading.wide,
    wide.map((row, r) => row.map((value, id) => narrow[r][ids.indexOf(id)] ?? value)),
  );
  await bench.expectMatrix(
    'picked',
    picking.narrow,
    wide.map((row) => ids.map((id) => row[id])),
  );
});

export const headChecks = [
  columnsCheck,
  logprobsCheck,
  sampleCheck(13, 2000, { temperature: 1.5 }),
  sampleCheck(13, 2000, { temperature: 2, repetitionPenalty: 3 }, true),
  sampleCheck(37, 300, { temperature: 3, topK: 5 }),
  sampleCheck(37, 300, { temperature: 2, topP: 0.5 }),
  sampleCheck(37, 300, { temperature: 2, minP: 0.3 }),
  sampleCheck(37, 2, { temperature: 0 }),
  sampleCheck(1031, 200, { temperature: 0.7, topK: 9, topP: 0.8, minP: 0.05, repetitionPenalty: 1.2 }, true),
  sampleCheck(1031, 200, { temperature: 0.5 }),
  sampleCheck(1031, 300, { temperature: 40, topP: 0.02 }),
  sampleCheck(151_937, 4, { temperature: 1, topK: 3, topP: 0.7 }),
  automatonCheck,
];

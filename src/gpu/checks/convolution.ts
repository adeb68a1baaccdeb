import { convolution, convolutionBackward } from '../kernels/convolution.ts';
import { tokenWords } from '../kernels/placement.ts';
import { BRANCHING, BUSHY, place } from './attention.ts';
import { check, innerProduct, numericGradient, range, total, type Grid, type KernelCheck } from './harness.ts';
import { plus } from './layers.ts';

function convolutionCheck(taps: number, tree: Parameters<typeof place>[0]): KernelCheck {
  return check(`a short convolution of ${taps} taps`, async (bench, gpu) => {
    const { placed, paths, visible } = place(tree);
    const [firstToken, width] = [tree[0][0], 8];
    const rows = visible.length - firstToken;
    const [gates, prefix] = [bench.grid(rows, 3 * width), bench.grid(firstToken, width)];
    const filters = bench.grid(width, 4).map((row) => row.map((value, tap) => (tap < taps ? value : 0)));
    const [incoming, fromLater, filtersBefore] = [
      bench.grid(rows, width),
      bench.grid(visible.length, width),
      bench.grid(width, 4),
    ];
    const poolOf = (): Grid => [...prefix, ...gates.map((row) => range(width, (i) => row[i] * row[2 * width + i]))];
    const forward = (pool = poolOf()): Grid =>
      gates.map((row, r) => {
        const seen = visible[firstToken + r].slice(-taps);
        const filtered = (i: number): number =>
          total(seen.length, (k) => filters[i][taps - seen.length + k] * pool[seen[k]][i]);
        return range(width, (i) => row[width + i] * filtered(i));
      });
    const loss = (pool = poolOf()): number => innerProduct(forward(pool), incoming) + innerProduct(pool, fromLater);

    const job = {
      ...{ rows, width, taps, firstToken, tokens: bench.words(tokenWords(placed)), paths: bench.words(paths) },
      ...{ gates: bench.matrix(gates), filters: bench.matrix(filters), mixed: bench.blank(rows, width) },
      pool: bench.matrix([...prefix, ...bench.grid(rows, width)]),
      ...{ mixedGradient: bench.matrix(incoming), gatesGradient: bench.blank(rows, 3 * width) },
      ...{ poolGradient: bench.matrix(fromLater), filtersGradient: bench.matrix(filtersBefore) },
    };
    convolution(gpu, job);
    convolutionBackward(gpu, job);
    const pool = poolOf();
    await bench.expectMatrix('forward', job.mixed, forward());
    await bench.expectMatrix(
      'gradient of the pool',
      job.poolGradient,
      numericGradient(pool, () => loss(pool)),
    );
    await bench.expectMatrix('gradient of the gates', job.gatesGradient, numericGradient(gates, loss));
    await bench.expectMatrix(
      'gradient of the filters',
      job.filtersGradient,
      plus(filtersBefore, numericGradient(filters, loss)),
    );
  });
}

export const convolutionChecks = [
  convolutionCheck(3, BRANCHING),
  convolutionCheck(2, BUSHY.slice(0, 5)),
  convolutionCheck(4, [
    [1, -1],
    [1, 0],
    [5, 1],
    [2, 1],
    [1, 0],
  ]),
];

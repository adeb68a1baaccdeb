/**
 * LFM2's gated short convolution, along each token's path (see placement.ts).
 *   gates [rows, 3 width] = b, c, x;   pool [slots, width] = b * x;   mixed [rows, width] = c * the filtered pool
 * The filter is [width, 4]: a quad for each channel, whose first `taps` weigh the oldest token first.
 */
import type { Gpu } from '../device.ts';
import { defineKernel, ELEMENT_PROLOGUE, ELEMENT_THREADS, elementGrid, lines } from '../kernel.ts';
import type { Kernel, KernelSource } from '../kernel.ts';
import { teamGroups, teams } from '../teams.ts';
import { bindViews, rowOf, viewParameterNames, type View } from '../view.ts';
import { TOKEN_WGSL, type Placement } from './placement.ts';

export const MOST_TAPS = 4;

export interface Convolution extends Omit<Placement, 'placed'> {
  readonly width: number;
  readonly taps: number;
  readonly gates: View;
  readonly filters: View;
  readonly pool: View;
  readonly mixed: View;
}

export interface ConvolutionGradients {
  readonly mixedGradient: View;
  readonly gatesGradient: View;
  /** Added to, for the rows' own slots and for those before them, which are their shared prefix. */
  readonly poolGradient: View;
  /** Added to, if the filters are trained. */
  readonly filtersGradient?: View;
}

const quadOf = (name: string, row: string): string => `${name}[${rowOf(name, row)} + column]`;
const gate = (which: number, row = 'row', name = 'gates'): string =>
  `${name}[${rowOf(name, row)} + ${which}u * p.across + column]`;
const filterOf = (name: string, channel: number): string => `${name}[${rowOf(name, `4u * column + ${channel}u`)}]`;

/** Defines `weights`, whose column k is tap k of four channels. */
const WEIGHTS = `var weights = transpose(mat4x4f(${[0, 1, 2, 3].map((i) => filterOf('filters', i)).join(', ')}));`;

/** Runs `code` with each `tap` of `token` that has a token under it, whose input is `seen`. */
const overTaps = (code: string): string => `
  for (var tap = p.taps - min(p.taps, token.position + 1u); tap < p.taps; tap++) {
    let seen = ${quadOf('pool', 'paths[token.path + token.position + 1u + tap - p.taps]')};
    ${code}
  }`;

const OWN_TOKEN = `${ELEMENT_PROLOGUE} let token = tokens[p.firstToken + row];`;
const FILTERED = `${OWN_TOKEN} ${WEIGHTS} var filtered = vec4f(); ${overTaps('filtered += weights[tap] * seen;')}`;

function source(reads: string[], written: string, body: string): KernelSource {
  const views = reads.filter((name) => name !== 'paths');
  return {
    threads: ELEMENT_THREADS,
    reads: { tokens: 'Token', ...Object.fromEntries(reads.map((name) => [name, name === 'paths' ? 'u32' : 'vec4f'])) },
    writes: { [written]: 'vec4f' },
    integers: ['rows', 'across', 'firstToken', 'taps', ...viewParameterNames(...views, written)],
    declarations: TOKEN_WGSL,
    body,
  };
}

const inputKernel = defineKernel('convolutionInput', () =>
  source(['gates'], 'pool', `${OWN_TOKEN} ${quadOf('pool', 'token.slot')} = ${gate(0)} * ${gate(2)};`),
);

const outputKernel = defineKernel('convolution', () =>
  source(
    ['paths', 'gates', 'filters', 'pool'],
    'mixed',
    `${FILTERED} ${quadOf('mixed', 'row')} = ${gate(1)} * filtered;`,
  ),
);

// Here `row` is a slot. Its readers are found depth-first, with a jump over each subtree that is too far down.
const poolGradientKernel = defineKernel('convolutionBackwardPool', () =>
  source(
    ['gates', 'filters', 'mixedGradient'],
    'poolGradient',
    `${ELEMENT_PROLOGUE} ${WEIGHTS}
    let own = tokens[row];
    var total = ${quadOf('poolGradient', 'row')};
    for (var reader = max(row, p.firstToken); reader < select(own.reach, p.rows, row < p.firstToken);) {
      let distance = tokens[reader].position - own.position;
      if (distance >= p.taps) { reader = tokens[reader].reach; continue; }
      total += weights[p.taps - 1u - distance] * ${gate(1, 'reader - p.firstToken')} * ${quadOf('mixedGradient', 'reader - p.firstToken')};
      reader++;
    }
    ${quadOf('poolGradient', 'row')} = total;`,
  ),
);

const gatesGradientKernel = defineKernel('convolutionBackwardGates', () =>
  source(
    ['paths', 'gates', 'filters', 'pool', 'mixedGradient', 'poolGradient'],
    'gatesGradient',
    `${FILTERED}
    let incoming = ${quadOf('poolGradient', 'token.slot')};
    ${gate(0, 'row', 'gatesGradient')} = incoming * ${gate(2)};
    ${gate(1, 'row', 'gatesGradient')} = ${quadOf('mixedGradient', 'row')} * filtered;
    ${gate(2, 'row', 'gatesGradient')} = incoming * ${gate(0)};`,
  ),
);

const FILTER_LANES = 16;

const filtersGradientKernel = defineKernel('convolutionBackwardFilters', () => {
  const { threads, declarations, prologue } = teams(FILTER_LANES);
  const body = `${prologue('p.across')}
    let column = item;
    var sums = mat4x4f();
    for (var row = lane; row < p.rows; row += LANES) {
      let token = tokens[p.firstToken + row];
      let incoming = ${gate(1)} * ${quadOf('mixedGradient', 'row')};
      ${overTaps('sums[tap] += incoming * seen;')}
    }
    ${lines(4, (i) => `{ let total = teamSum(transpose(sums)[${i}]); if (live && lane == 0u) { ${filterOf('filtersGradient', i)} += total; } }`)}`;
  const buffers = source(['paths', 'gates', 'pool', 'mixedGradient'], 'filtersGradient', body);
  return { ...buffers, threads, declarations: TOKEN_WGSL + declarations };
});

function run(gpu: Gpu, kernel: Kernel, job: Convolution & Partial<ConvolutionGradients>, byChannel = false): void {
  const { rows, width, taps, firstToken, tokens, paths, gates, filters, pool, mixed } = job;
  const { mixedGradient, gatesGradient, poolGradient, filtersGradient } = job;
  const across = width / 4;
  const { buffers, parameters } = bindViews(
    { gates, filters, pool, mixed, mixedGradient, gatesGradient, poolGradient, filtersGradient },
    { rows, across, firstToken, taps, items: byChannel ? across : rows },
  );
  const grid = elementGrid(rows, across);
  const groups = byChannel ? teamGroups(across, FILTER_LANES) : grid.groups;
  gpu.dispatch(kernel, { buffers: { ...buffers, tokens, paths }, parameters, groups, work: 2 * grid.work });
}

export function convolution(gpu: Gpu, job: Convolution): void {
  run(gpu, inputKernel(), job);
  run(gpu, outputKernel(), job);
}

/** Only for a training batch, in which token i has slot i and every slot before `firstToken` is an ancestor. */
export function convolutionBackward(gpu: Gpu, job: Convolution & ConvolutionGradients): void {
  run(gpu, poolGradientKernel(), { ...job, rows: job.firstToken + job.rows });
  run(gpu, gatesGradientKernel(), job);
  if (job.filtersGradient) run(gpu, filtersGradientKernel(), job, true);
}

/** A report as tables, for a terminal, the app's page and the clipboard. It imports no kernel and no peer. */
import { mean, sum } from '../src/base/statistics.ts';
import type { Measurement, Report } from './report.ts';

export interface ReportTable {
  readonly title: string;
  /** What to take from it. */
  readonly summary: string;
  readonly columns: readonly string[];
  readonly rows: readonly (readonly string[])[];
}

const figure = (value: number | undefined): string =>
  value === undefined || !Number.isFinite(value)
    ? '-'
    : Number(value.toPrecision(3)).toLocaleString('en', { maximumFractionDigits: 6 });
const gigaflops = ({ flops = NaN, ms }: Pick<Measurement, 'flops' | 'ms'>): number => flops / ms / 1e6;
const isOurs = ({ contender }: Measurement): boolean => contender.startsWith('ours');

/** The cell, or with no argument the heading, of a share of the adapter's peak. There is none where that is unknown. */
function ofPeak({ peakGflops }: Report, timed?: Pick<Measurement, 'flops' | 'ms'>): string[] {
  if (!peakGflops) return [];
  if (!timed) return ['of peak'];
  const percent = (100 * gigaflops(timed)) / peakGflops;
  return [percent > 0 && percent < Infinity ? `${Number(percent.toPrecision(2))}%` : '-'];
}

function matmulTable(report: Report): ReportTable {
  const results = report.results.filter(({ workload }) => workload === 'matmul');
  const contenders = [...new Set(results.map(({ contender }) => contender))];
  const lines = results
    .filter(({ contender }) => contender === contenders[0])
    .map((ours) => {
      const alike = results.filter(({ shape }) => shape === ours.shape);
      const bestPeer = Math.min(...alike.filter((each) => !isOurs(each)).map(({ ms }) => ms));
      const times = contenders.map((name) => figure(alike.find(({ contender }) => contender === name)?.ms));
      return {
        ratio: bestPeer / ours.ms,
        cells: [ours.shape, ...times, figure(gigaflops(ours)), ...ofPeak(report, ours)],
      };
    });
  const ratios = lines.map(({ ratio }) => ratio).filter(Number.isFinite);
  const overall = Math.exp(mean(ratios.map(Math.log)));
  return {
    title: 'Matmul',
    summary:
      ratios.length > 0
        ? `Ours is ${figure(overall)} times as fast as the better peer, as the geometric mean; the lowest ratio is ${figure(Math.min(...ratios))}.`
        : '',
    columns: [
      'rows x depth x columns',
      ...contenders.map((name) => `${name} ms`),
      'our GFLOP/s',
      ...ofPeak(report),
      'better peer / ours',
    ],
    rows: lines.map(({ cells, ratio }) => [...cells, figure(ratio)]),
  };
}

function stepTable(report: Report, shape: string): ReportTable {
  const results = report.results.filter((each) => each.shape === shape);
  const ours = (workload: string): Measurement | undefined =>
    results.find((each) => each.workload === workload && isOurs(each));
  const share = ours('update')?.shareOfBestMatmul;
  const pace = share === undefined ? '' : ` Our update runs at ${Math.round(100 * share)}% of our best matmul rate.`;
  const sharing = results.every(isOurs)
    ? ''
    : ' The peers run a prompt once for each rollout, and we run it once for its group.';
  return {
    title: `Step of ${shape.split(',')[0]}`,
    summary: `${shape}.${sharing}${pace}`,
    columns: ['workload', 'contender', 'ms', 'useful GFLOP/s', ...ofPeak(report), 'time / ours'],
    rows: results.map((result) => [
      result.workload,
      result.contender,
      figure(result.ms),
      figure(gigaflops(result)),
      ...ofPeak(report, result),
      figure(result.ms / (ours(result.workload)?.ms ?? NaN)),
    ]),
  };
}

function profileTable(report: Report): ReportTable {
  const { profile } = report;
  const total = sum(profile.map(({ ms }) => ms));
  return {
    title: 'Profile',
    summary: 'One of our steps, kernel by kernel.',
    columns: ['kernel', 'dispatches', 'ms', 'share', 'GFLOP/s', ...ofPeak(report)],
    rows: profile.map((each) => [
      each.kernel,
      String(each.dispatches),
      figure(each.ms),
      `${((100 * each.ms) / total).toFixed(1)}%`,
      figure(gigaflops(each) || undefined),
      ...ofPeak(report, each),
    ]),
  };
}

function countsTable({ counts }: Report): ReportTable {
  const gibibytes = (bytes: number): string => (bytes / 2 ** 30).toFixed(3);
  const lines = {
    'budget, GiB': (each) => figure(each.budgetBytes / 2 ** 30),
    'planned, GiB': (each) => gibibytes(each.plannedBytes),
    'allocated, GiB': (each) => gibibytes(each.allocatedBytes),
    'recomputes activations': (each) => (each.recomputes ? 'yes' : 'no'),
    'FLOPs over the minimum': (each) => each.flopRatio.toFixed(3),
    'decode passes': (each) => String(each.decodePasses),
    'tokens prefilled': (each) => String(each.prefilledTokens),
    'attention loads, GB': (each) => figure(each.attentionLoadedBytes / 1e9),
    'attention backward, TFLOP': (each) => figure(each.attentionBackwardFlops / 1e12),
    'decode matmuls load, GB': (each) => figure(each.decodeMatmulLoadedBytes / 1e9),
    'dispatches before the card has work': (each) => String(each.dispatchesBeforeWork),
    'dispatches a layer, for a decoded token': (each) => each.dispatchesPerLayer.toFixed(2),
    'decoded tokens a read-back': (each) => figure(each.tokensPerReadBack),
    'new buffers, pipelines, bind groups': (each) => `${each.newBuffers}, ${each.newPipelines}, ${each.newBindGroups}`,
  } satisfies Record<string, (each: Report['counts'][number]) => string>;
  return {
    title: 'Counts',
    summary: "A second step of 8 x 8 rollouts, with a graphics card's kernels: recorded, and not run.",
    columns: ['model', ...counts.map(({ shape }) => shape.replace(/, \d+ layers.* rollouts/, ''))],
    rows: counts.length > 0 ? Object.entries(lines).map(([label, cell]) => [label, ...counts.map(cell)]) : [],
  };
}

export function tablesOf(report: Report): ReportTable[] {
  const shapes = new Set(report.results.filter(({ workload }) => workload !== 'matmul').map(({ shape }) => shape));
  const tables = [
    ...[...shapes].map((shape) => stepTable(report, shape)),
    matmulTable(report),
    profileTable(report),
    countsTable(report),
  ];
  return tables.filter(({ rows }) => rows.length > 0);
}

export function peakText({ peakGflops }: Report): string {
  return peakGflops ? `This adapter's peak is ${figure(peakGflops)} GFLOP/s, measured on f32 multiply-adds alone.` : '';
}

function markdownOf({ title, summary, columns, rows }: ReportTable): string {
  const widths = columns.map((name, i) => Math.max(3, name.length, ...rows.map((row) => row[i].length)));
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell, i) => cell[i > 0 ? 'padStart' : 'padEnd'](widths[i])).join(' | ')} |`;
  const rule = widths.map((width, i) => (i > 0 ? ':' : '').padStart(width, '-'));
  return [`## ${title}`, summary, [columns, rule, ...rows].map(line).join('\n')].filter(Boolean).join('\n\n');
}

/** Markdown, with its columns lined up. */
export function reportText(report: Report): string {
  const { adapter, software, variants, notes } = report;
  const heading = `Adapter: ${adapter}${software ? ' (software: it runs on the CPU)' : ''}`;
  return [
    ...(adapter ? [heading] : []),
    ...(report.peakGflops ? [peakText(report)] : []),
    ...tablesOf(report).map(markdownOf),
    ...notes,
    ...(variants ? [`kernel_variants: ${variants}`] : []),
  ].join('\n\n');
}

/** An evaluation in words, for a terminal. */
import type { Estimate, ModelResult } from './results.ts';
import type { ModelSetUp } from './types.ts';

const SOUND = [
  'format_rate',
  'top1_accuracy',
  'hit_rate',
  'coverage',
  'constant_baseline_coverage',
  'distinct_answers',
  'tokens_per_answer',
  'brier_skill',
  'candidate_brier',
  'rank_constant_brier',
  'candidate_ece',
  'candidate_auroc',
  'top1_ece',
  'set_ece',
];

const GRAMMARS = { off: 'grammar off', free: 'grammar on (free answers)', labels: 'grammar on (answers from labels)' };

export function setUpLines(setUp: ModelSetUp): string[] {
  const { name, model, pattern, candidates, samples, temperature, maxTokens, inherited, judge } = setUp;
  return [
    `${name}: ${model}, ${GRAMMARS[setUp.grammar]}, ${pattern}, K ${candidates}, n ${samples}, ` +
      `temperature ${temperature}, up to ${maxTokens} tokens.`,
    ...(inherited.length > 0 ? [`  From the checkpoint: ${inherited.join(', ')}.`] : []),
    ...(judge ? [`  Judge: ${judge.model}${judge.kind === 'endpoint' ? ` at ${judge.baseUrl}` : ''}.`] : []),
    ...setUp.notices.map((notice) => `  ${notice}`),
  ];
}

function cellOf(estimate: Estimate | undefined): string {
  const { value = null, low = null, high = null } = estimate ?? {};
  if (value === null) return '-';
  return low === null || high === null
    ? value.toFixed(3)
    : `${value.toFixed(3)} [${low.toFixed(3)}, ${high.toFixed(3)}]`;
}

/** The models side by side: the sound metrics with their 95% intervals, then the paper's plain names. */
export function resultTable(results: readonly ModelResult[]): string {
  const line = (label: string, cell: (result: ModelResult) => string): string[] => [label, ...results.map(cell)];
  const plain = new Set(results.flatMap(({ scores }) => Object.keys(scores?.upstream ?? {})));
  const calls = new Set(results.flatMap((result) => Object.keys(result.calls)));
  const lines = [
    line('', ({ setUp }) => setUp.name.replace(/\p{Cc}/gu, ' ')),
    line('rows', ({ rows, tooLong }) => `${rows - tooLong}${tooLong > 0 ? ` (${tooLong} more too long)` : ''}`),
    line('grammar', ({ setUp }) => (setUp.grammar === 'off' ? 'off' : `on (${setUp.grammar})`)),
    ...SOUND.map((key) => line(key, ({ scores }) => cellOf(scores?.sound[key]))),
    [],
    ["The paper's names"],
    ...[...plain].map((key) => line(key, ({ scores }) => cellOf(scores?.upstream[key]))),
    ...[...calls].map((key) => line(key, (result) => (key in result.calls ? result.calls[key].toFixed(3) : '-'))),
  ];
  const widths = lines[0].map((_, column) => Math.max(...lines.map((cells) => cells.at(column)?.length ?? 0)));
  return lines
    .map((cells) =>
      cells
        .map((cell, column) => cell.padEnd(widths[column]))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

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
  const { name, model, pattern, candidates, samples, temperature, maxTokens, inherited, judge, rewards } = setUp;
  const reading = pattern ? `${GRAMMARS[setUp.grammar]}, ${pattern}, K ${candidates}, ` : '';
  const terms = rewards?.each.map(({ name: reward, weight }) =>
    rewards.hasTotal && weight !== 1 ? `${weight} x ${reward}` : reward,
  );
  return [
    `${name}: ${model}, ${reading}n ${samples}, temperature ${temperature}, up to ${maxTokens} tokens.`,
    ...(terms ? [`  Rewards: ${terms.join(', ')}.`] : []),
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

type Line = readonly string[];

function lineOf(results: readonly ModelResult[], label: string, cell: (result: ModelResult) => string): Line {
  return [label, ...results.map(cell)];
}

/** The sound metrics, then the paper's plain names. */
function patternLines(results: readonly ModelResult[]): Line[] {
  const line = (label: string, cell: (result: ModelResult) => string): Line => lineOf(results, label, cell);
  const plain = new Set(results.flatMap(({ scores }) => Object.keys(scores?.upstream ?? {})));
  const calls = new Set(results.flatMap((result) => Object.keys(result.calls)));
  return [
    line('grammar', ({ setUp }) => (setUp.grammar === 'off' ? 'off' : `on (${setUp.grammar})`)),
    ...SOUND.map((key) => line(key, ({ scores }) => cellOf(scores?.sound[key]))),
    [],
    ["The paper's names"],
    ...[...plain].map((key) => line(key, ({ scores }) => cellOf(scores?.upstream[key]))),
    ...[...calls].map((key) => line(key, (result) => (key in result.calls ? result.calls[key].toFixed(3) : '-'))),
  ];
}

function taskLines(results: readonly ModelResult[], part: 'metrics' | 'versusFirst'): Line[] {
  const keys = new Set(results.flatMap(({ taskScores }) => Object.keys(taskScores?.[part] ?? {})));
  const absent = part === 'metrics' ? '-' : '';
  return [...keys]
    .filter((key) => !key.endsWith('/std'))
    .map((key) => lineOf(results, key, ({ taskScores: own }) => (own?.[part][key] ? cellOf(own[part][key]) : absent)));
}

/** The models side by side, with 95% intervals. */
export function resultTable(results: readonly ModelResult[]): string {
  const differences = taskLines(results, 'versusFirst');
  const hasPatterns = results.some(({ scores }) => scores);
  const lines = [
    lineOf(results, '', ({ setUp }) => setUp.name.replace(/\p{Cc}/gu, ' ')),
    lineOf(
      results,
      'rows',
      ({ rows, tooLong }) => `${rows - tooLong}${tooLong > 0 ? ` (${tooLong} more too long)` : ''}`,
    ),
    ...taskLines(results, 'metrics'),
    ...(hasPatterns ? patternLines(results) : []),
    ...(differences.length > 0 ? [[], ['Minus the first model'], ...differences] : []),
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

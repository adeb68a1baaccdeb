import type { ReactElement } from 'react';
import { isTableRun } from '../../methods/verifiable-rl/studio/config.ts';
import { Tile } from '../charts/Tile.tsx';
import { formatFixed, formatPercent } from '../format.ts';
import type { PanelProps } from './panels.ts';

export type Figure = readonly [
  key: string,
  label: string,
  better: 'higher' | 'lower',
  format: (value: number | undefined) => string,
  meaning: string,
];

export const twoDecimals = (value: number | undefined): string => formatFixed(value, 2);

/** A method's few figures, and the format rate, which every language model has. */
export function HeldOutSummary(props: PanelProps & { readonly figures: readonly Figure[] }): ReactElement | null {
  const { run, stages, figures } = props;
  if (!(run.info.heldOutRows > 0) && stages.length === 0) return null;
  const latest = stages.at(-1);
  const start = stages.at(-2);
  const formatRate: Figure = run.info.config.constrained_decoding
    ? [
        'eval_unaided_format_rate',
        'Format, unaided',
        'higher',
        formatPercent,
        'Completions that could be parsed with the grammar off.',
      ]
    : ['eval_format_rate', 'Format rate', 'higher', formatPercent, 'Completions that could be parsed.'];
  return (
    <section className="summary" aria-label="Held-out scores">
      <h3>
        Held out <span className="hint">{latest ? `at ${latest.label}` : 'not yet'}</span>
      </h3>
      <dl>
        {(isTableRun(run.info.config) ? figures : [...figures, formatRate]).map(
          ([key, label, better, format, meaning]) => (
            <Tile
              key={key}
              label={label}
              meaning={meaning}
              better={better}
              format={format}
              now={latest?.metrics[key]}
              start={start?.metrics[key]}
            />
          ),
        )}
      </dl>
    </section>
  );
}

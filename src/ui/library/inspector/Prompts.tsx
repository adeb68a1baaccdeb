import { useCallback, useState, type ReactElement } from 'react';
import type { PromptLengths, StoredRows } from '../../../workers/data/protocol.ts';
import { Histogram } from '../../charts/Histogram.tsx';
import { PromptCard, usePromptModel } from '../../data/PromptCard.tsx';
import { formatCount } from '../../format.ts';
import type { ConfigProps } from '../../methods/panel.ts';
import { studio } from '../../state/studio.ts';
import { useLoaded } from '../../state/use-loaded.ts';

function dropWarning({ overLimit, sampled, limit, isModelsLimit }: PromptLengths, rows: number): string | undefined {
  if (overLimit === 0) return undefined;
  const cause = isModelsLimit ? "the model's context, less max_completion_length" : 'max_prompt_length';
  const these = `${formatCount(overLimit)} of ${formatCount(sampled)} ${sampled < rows ? 'sampled ' : ''}prompts`;
  return `Training drops ${these}, for being over ${formatCount(limit)} tokens (${cause}).`;
}

interface LengthsProps {
  readonly lengths?: PromptLengths;
  readonly rows: number;
  readonly absent: string;
}

function Lengths({ lengths, rows, absent }: LengthsProps): ReactElement {
  const card = { title: 'Prompt lengths', binName: 'tokens', format: formatCount };
  if (!lengths)
    return <Histogram {...card} hint="A count of rows by tokens." binLabel={String} series={[]} absent={absent} />;
  const { sampled, median, longest, limit, overLimit, histogram } = lengths;
  const series = [
    {
      label: `up to ${formatCount(limit)}`,
      colour: 'var(--series-1)',
      heights: histogram.within,
      value: formatCount(sampled - overLimit),
    },
    ...(overLimit > 0
      ? [{ label: 'too long', colour: 'var(--series-2)', heights: histogram.over, value: formatCount(overLimit) }]
      : []),
  ];
  const counting = sampled < rows ? `Of ${formatCount(sampled)} evenly spaced rows` : 'A count of rows';
  return (
    <Histogram
      {...card}
      hint={`${counting}. Median ${formatCount(median)}, longest ${formatCount(longest)}.`}
      warning={dropWarning(lengths, rows)}
      binLabel={(bin) => formatCount(bin * histogram.binWidth)}
      series={series}
    />
  );
}

/** One row's prompt, and the lengths of them all, under the Train form's settings. */
export function Prompts({ dataset, config }: ConfigProps & { readonly dataset: StoredRows }): ReactElement {
  const model = usePromptModel(config);
  const { worker, needsHub, error } = model;
  const [index, setIndex] = useState(0);
  const row = useLoaded(useCallback(() => studio.call((api) => api.datasetRow(dataset, index)), [dataset, index]));
  const lengths = useLoaded(
    useCallback(async () => worker?.call((api) => api.promptLengths(config, dataset)), [worker, config, dataset]),
  );

  return (
    <>
      <PromptCard
        className="card library-card"
        config={config}
        model={model}
        row={row.value}
        error={row.error}
        pager={{ index, rows: dataset.rows, onChange: setIndex }}
      />
      <Lengths
        lengths={lengths.value}
        rows={dataset.rows}
        absent={needsHub || error ? "This needs the model's tokenizer." : (lengths.error ?? 'Measuring…')}
      />
    </>
  );
}

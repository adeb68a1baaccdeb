import { useCallback, useState, type ReactElement } from 'react';
import type { PromptLengths, StoredRows } from '../../../workers/data/protocol.ts';
import { connectData, type DataConnection } from '../../../workers/studio/connect.ts';
import { Histogram } from '../../charts/Histogram.tsx';
import { Button } from '../../controls/Button.tsx';
import { Notice } from '../../controls/Notice.tsx';
import { Answers, RowImages } from '../../data/RowParts.tsx';
import { counted, formatCount } from '../../format.ts';
import type { ConfigProps } from '../../methods/panel.ts';
import { origins } from '../../state/settings.ts';
import { studio } from '../../state/studio.ts';
import { useFresh, useLoaded, type Loading } from '../../state/use-loaded.ts';
import { noteChange } from '../holdings.ts';

interface Opened {
  /** Set once it has the tokenizer. */
  readonly worker?: DataConnection;
  readonly needsHub?: boolean;
  readonly error?: string;
}

/** A worker with the model's tokenizer. The Hub is asked only after `fetchFromHub`. */
function usePromptModel(name: string, revision: string): Opened & { readonly fetchFromHub: () => void } {
  /** A new object for each click, so that a failed fetch can be tried again. */
  const [consent, setConsent] = useState<{ readonly name: string }>();
  const open = useCallback(
    async ({ own }: Loading): Promise<Opened> => {
      const worker = own(connectData());
      const mayFetch = consent?.name === name;
      const hasTokenizer = await worker
        .call((api) => api.openModel(name, revision, origins(), mayFetch))
        .finally(() => mayFetch && noteChange());
      return hasTokenizer ? { worker } : { needsHub: true };
    },
    [name, revision, consent],
  );
  const { value, error } = useFresh(open);
  return { ...(error ? { error, needsHub: consent?.name === name } : value), fetchFromHub: () => setConsent({ name }) };
}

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

/** One row's prompt, and the lengths of them all, under the Train form's model and system prompt. */
export function Prompts({ dataset, config }: ConfigProps & { readonly dataset: StoredRows }): ReactElement {
  const model = config.model_name_or_path;
  const { worker, needsHub, error, fetchFromHub } = usePromptModel(model, config.model_revision);
  const [index, setIndex] = useState(0);
  const row = useLoaded(useCallback(() => studio.call((api) => api.datasetRow(dataset, index)), [dataset, index]));
  const prompt = useLoaded(
    useCallback(
      async () => row.value && worker?.call((api) => api.prompt(config, row.value!)),
      [worker, config, row.value],
    ),
  );
  const lengths = useLoaded(
    useCallback(async () => worker?.call((api) => api.promptLengths(config, dataset)), [worker, config, dataset]),
  );
  const failure = error ?? row.error ?? prompt.error;
  const step = (by: number): void => setIndex((index + by + dataset.rows) % dataset.rows);

  return (
    <>
      <section className="column card library-card prompt-card" aria-label="Prompt">
        <header>
          <div className="grow">
            <h3>{prompt.value ? 'The prompt, as the model sees it' : "The row's text"}</h3>
            <p className="hint">
              {prompt.value
                ? `${counted(prompt.value.tokens, 'token')} of ${model}, with the Train form's system prompt.`
                : `Without the chat template of ${model}.`}
            </p>
          </div>
          <span className="hint">
            Row {formatCount(index + 1)} of {formatCount(dataset.rows)}
          </span>
          <Button icon="left" label="Previous row" onClick={() => step(-1)} />
          <Button icon="right" label="Next row" onClick={() => step(1)} />
        </header>
        {failure && <Notice tone="warning">{failure}</Notice>}
        {needsHub && (
          <div className="prompt-offer">
            <p className="grow">Its chat template and tokenizer are on the Hub. Fetching them downloads no weights.</p>
            <Button icon="download" onClick={fetchFromHub}>
              Fetch the tokenizer
            </Button>
          </div>
        )}
        <RowImages images={row.value?.images} />
        <pre className="well" tabIndex={0}>
          {prompt.value?.text ?? row.value?.problem}
        </pre>
        {row.value && (
          <div className="prompt-answers">
            <span className="hint">Right</span>
            <Answers answers={row.value.answers} />
          </div>
        )}
      </section>
      <Lengths
        lengths={lengths.value}
        rows={dataset.rows}
        absent={needsHub || error ? "This needs the model's tokenizer." : (lengths.error ?? 'Measuring…')}
      />
    </>
  );
}

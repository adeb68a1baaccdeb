import { useCallback, useState, type ReactElement } from 'react';
import type { RowView, SampleView } from '../../../eval/results.ts';
import type { RowOutcome, RowQuery } from '../../../workers/evaluations/protocol.ts';
import { Button } from '../../controls/Button.tsx';
import { Select } from '../../controls/Fields.tsx';
import { Notice } from '../../controls/Notice.tsx';
import { RowImages, wordsOf } from '../../data/RowParts.tsx';
import { counted, formatCount } from '../../format.ts';
import { MarkedAnswers } from '../../rollouts/Marks.tsx';
import { useLoaded } from '../../state/use-loaded.ts';
import { resultsWorker } from '../results.ts';

const PAGE_ROWS = 10;
const FIRST_SAMPLES = 3;

const OUTCOMES: Readonly<Record<RowOutcome, string>> = {
  all: 'All rows',
  wrong: 'A top answer is wrong',
  right: 'Every top answer is right',
  disagree: 'The models differ',
  unparsable: 'An output is not in the format',
};

function Output({ sample }: { readonly sample: SampleView }): ReactElement {
  const { parsable, candidates, text, appended, truncated } = sample;
  const answers = candidates.map(({ answer, correct, confidence }) => ({
    text: answer,
    correct,
    confidence: confidence ?? undefined,
  }));
  return (
    <div className="eval-sample">
      <MarkedAnswers reading={{ valid: parsable, answers }} hasReferences />
      <details>
        <summary className="hint">Text{truncated && ', cut off at the limit'}</summary>
        <pre>
          {text}
          {appended && <ins title="Added by a vllm_task step">{appended}</ins>}
        </pre>
      </details>
    </div>
  );
}

function Samples({ name, samples }: { readonly name: string; readonly samples: RowView['samples'][0] }): ReactElement {
  const [shown, setShown] = useState(FIRST_SAMPLES);
  return (
    <div>
      <h4 className="ellipsis">{name}</h4>
      {!samples?.length && <p className="hint">{samples ? 'The prompt is too long.' : 'Not reached yet.'}</p>}
      <div className="eval-samples">
        {samples?.slice(0, shown).map((sample, index) => (
          <Output key={index} sample={sample} />
        ))}
      </div>
      {samples && samples.length > shown && (
        <Button look="quiet" icon="down" onClick={() => setShown(Infinity)}>
          All {samples.length} samples
        </Button>
      )}
    </div>
  );
}

interface RowBrowserProps {
  readonly id: number;
  readonly names: readonly string[];
  /** How many are stored. The page is read again as it grows. */
  readonly rows: number;
}

export function RowBrowser({ id, names, rows }: RowBrowserProps): ReactElement {
  const [query, setQuery] = useState<RowQuery>({ text: '', outcome: 'all', first: 0, count: PAGE_ROWS });
  // eslint-disable-next-line react-hooks/exhaustive-deps -- `rows` only says when to look again.
  const load = useCallback(() => resultsWorker().call((api) => api.rows(id, query)), [id, query, rows]);
  const { value: page, error } = useLoaded(load);
  const { first } = query;
  const matching = page?.matching ?? 0;
  const turn = (pages: number): void => setQuery({ ...query, first: first + pages * PAGE_ROWS });
  return (
    <section className="card eval-card" aria-label="Rows">
      <header className="row wrap">
        <h3>Rows</h3>
        <input
          type="search"
          aria-label="Search the rows"
          placeholder="Search prompts, answers and outputs"
          value={query.text}
          onChange={({ target }) => setQuery({ ...query, text: target.value, first: 0 })}
        />
        <Select
          aria-label="Rows to show"
          value={query.outcome}
          options={OUTCOMES}
          onChange={(outcome) => setQuery({ ...query, outcome: outcome as RowOutcome, first: 0 })}
        />
        <p className="grow hint eval-count" aria-live="polite">
          {matching > PAGE_ROWS &&
            `${formatCount(first + 1)} to ${formatCount(Math.min(first + PAGE_ROWS, matching))} of `}
          {page && counted(matching, 'row')}
        </p>
        <Button icon="left" label="Earlier rows" disabled={first === 0} onClick={() => turn(-1)} />
        <Button icon="right" label="Later rows" disabled={first + PAGE_ROWS >= matching} onClick={() => turn(1)} />
      </header>
      {error && <Notice tone="error">{error}</Notice>}
      {page?.rows.map(({ index, problem, images, answers, samples }) => (
        <article key={index} className="eval-row" aria-label={`Row ${index + 1}`}>
          <div>
            <h4>Row {formatCount(index + 1)}</h4>
            <RowImages images={images} />
            <p className="eval-problem" tabIndex={0}>
              {wordsOf({ problem, images })}
            </p>
            <p className="hint">Right: {answers.join(' · ')}</p>
          </div>
          <div className="stack eval-answers">
            {names.map((name, model) => (
              <Samples key={name} name={name} samples={samples[model]} />
            ))}
          </div>
        </article>
      ))}
    </section>
  );
}

import { useCallback, useState, type ReactElement } from 'react';
import type { ModelResult, RowView, SampleView } from '../../../eval/results.ts';
import type { RowOutcome, RowQuery } from '../../../workers/evaluations/protocol.ts';
import { Button } from '../../controls/Button.tsx';
import { Select } from '../../controls/Fields.tsx';
import { Notice } from '../../controls/Notice.tsx';
import { RowImages, wordsOf } from '../../data/RowParts.tsx';
import { counted, formatCount } from '../../format.ts';
import { MarkedAnswers } from '../../rollouts/Marks.tsx';
import { RewardValues } from '../../rollouts/RewardValues.tsx';
import { useLoaded } from '../../state/use-loaded.ts';
import { resultsWorker } from '../results.ts';

const PAGE_ROWS = 10;
const FIRST_SAMPLES = 3;

const OF_TAGS = {
  wrong: 'A top answer is wrong',
  right: 'Every top answer is right',
  disagree: 'The models differ',
  unparsable: 'An output is not in the format',
};
const OF_ANSWERS = {
  wrong: 'An answer is wrong',
  right: 'Every answer is right',
  disagree: 'The models differ in accuracy',
  unparsable: 'A reply has no answer',
};

/** Those that these models' rows can have. */
function outcomesOf(models: readonly ModelResult[]): Partial<Record<RowOutcome, string>> {
  const hasTotals = models.length > 1 && models.every(({ setUp }) => setUp.rewards?.hasTotal);
  return {
    all: 'All rows',
    ...(hasTotals && { higher: "The last model's reward is higher", lower: "The last model's reward is lower" }),
    ...(models.some(({ taskScores }) => taskScores?.metrics.accuracy) && OF_ANSWERS),
    ...(models.some(({ setUp }) => setUp.pattern) && OF_TAGS),
    ...(models.some(({ truncated }) => truncated > 0) && { truncated: 'A reply is cut off' }),
  };
}

interface OutputProps {
  readonly sample: SampleView;
  readonly hasTags: boolean;
  readonly hasReferences: boolean;
}

/** Answers between tags speak for their text. Any other reply is there to be read. */
function Output({ sample, hasTags, hasReferences }: OutputProps): ReactElement {
  const { parsable, candidates, text, appended, truncated, rewards, reward } = sample;
  const answers = candidates.map(({ answer, correct, confidence }) => ({
    text: answer,
    correct,
    confidence: confidence ?? undefined,
  }));
  const paid = rewards && <RewardValues rewards={rewards} reward={reward} />;
  if (!hasTags) {
    // An answer that is the whole reply is not shown twice.
    const marks = answers.map((each) =>
      each.text === text.trim() ? { ...each, text: each.correct ? 'Right' : 'Wrong' } : each,
    );
    return (
      <div className="stack eval-sample">
        <pre className="well eval-reply" tabIndex={0}>
          {text.trim() || <i className="hint">Empty</i>}
        </pre>
        {truncated && <p className="hint">Cut off at the limit.</p>}
        <MarkedAnswers
          reading={{ valid: parsable, answers: marks }}
          hasReferences={hasReferences}
          invalidNote="No answer was found."
        />
        {paid}
      </div>
    );
  }
  return (
    <div className="eval-sample">
      <MarkedAnswers reading={{ valid: parsable, answers }} hasReferences={hasReferences} />
      {paid}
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

interface SamplesProps extends Omit<OutputProps, 'sample'> {
  readonly name: string;
  readonly samples: RowView['samples'][0];
}

function Samples({ name, samples, ...reading }: SamplesProps): ReactElement {
  const [shown, setShown] = useState(FIRST_SAMPLES);
  return (
    <div>
      <h4 className="ellipsis">{name}</h4>
      {!samples?.length && <p className="hint">{samples ? 'The prompt is too long.' : 'Not reached yet.'}</p>}
      <div className="eval-samples">
        {samples?.slice(0, shown).map((sample, index) => (
          <Output key={index} sample={sample} {...reading} />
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

function Prompt({ row }: { readonly row: RowView }): ReactElement {
  const { index, problem, prompt, images, answers, extra = {} } = row;
  const cells = Object.entries(extra).map(([column, text]) => `${column}: ${text}`);
  return (
    <div>
      <h4>Row {formatCount(index + 1)}</h4>
      <RowImages images={images} />
      <p className="eval-problem" tabIndex={0}>
        {wordsOf({ problem, images })}
      </p>
      {answers.length > 0 && <p className="hint">Right: {answers.join(' · ')}</p>}
      {cells.length > 0 && <p className="hint eval-cells">{cells.join(' · ')}</p>}
      <details>
        <summary className="hint">As the model saw it</summary>
        <pre className="well eval-reply" tabIndex={0}>
          {prompt}
        </pre>
      </details>
    </div>
  );
}

interface RowBrowserProps {
  readonly id: number;
  readonly models: readonly ModelResult[];
  /** How many are stored. The page is read again as it grows. */
  readonly rows: number;
}

export function RowBrowser({ id, models, rows }: RowBrowserProps): ReactElement {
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
          placeholder="Search prompts and replies"
          value={query.text}
          onChange={({ target }) => setQuery({ ...query, text: target.value, first: 0 })}
        />
        <Select
          aria-label="Rows to show"
          value={query.outcome}
          options={outcomesOf(models)}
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
      {page?.rows.map((row) => (
        <article key={row.index} className="eval-row" aria-label={`Row ${row.index + 1}`}>
          <Prompt row={row} />
          <div className="stack eval-answers">
            {models.map(({ setUp: { name, pattern } }, model) => (
              <Samples
                key={name}
                name={name}
                samples={row.samples[model]}
                hasTags={!!pattern}
                hasReferences={row.answers.length > 0}
              />
            ))}
          </div>
        </article>
      ))}
    </section>
  );
}

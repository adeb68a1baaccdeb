/** Asks the user for just the slot that the policy wants next. */
import { useCallback, useState, type FormEvent, type ReactElement } from 'react';
import { messageOf } from '../../../base/errors.ts';
import type { CellQuestion, NextStep, Reveal } from '../../../methods/verifiable-rl/types.ts';
import { Button } from '../../controls/Button.tsx';
import { Field, Options } from '../../controls/Fields.tsx';
import { Notice } from '../../controls/Notice.tsx';
import { formatCost, formatNumber } from '../../format.ts';
import { useLoaded } from '../../state/use-loaded.ts';
import { PathView, predictionText } from './PathView.tsx';
import type { OpenModel } from './dialogs.ts';

interface Turn extends Reveal {
  readonly next: NextStep;
}

interface QuestionProps extends CellQuestion {
  readonly name: string;
  /** What was answered before the user went back. */
  readonly given?: string;
}

function Question({ column, kind, choices, range, name, given }: QuestionProps): ReactElement {
  return (
    <Field
      label={column}
      hint={!choices && range ? `From ${range.map(formatNumber).join(' to ')} in training` : undefined}
    >
      {(attributes) =>
        choices ? (
          <select {...attributes} name={name} defaultValue={given}>
            <option value="">Not known</option>
            <Options of={choices.map((choice) => [choice, choice] as const)} />
          </select>
        ) : (
          <input
            {...attributes}
            name={name}
            defaultValue={given}
            placeholder="Not known"
            autoComplete="off"
            inputMode={kind === 'numeric' ? 'decimal' : 'text'}
          />
        )
      }
    </Field>
  );
}

/** The box that had the focus has just gone. */
function focusFirst(fields: HTMLElement | null): void {
  fields?.querySelector<HTMLElement>('input, select')?.focus();
}

export function Interview({ worker, summary, doing }: OpenModel): ReactElement {
  const start = useLoaded(useCallback(() => worker.call((api) => api.next({})), [worker]));
  const [turns, setTurns] = useState<readonly Turn[]>([]);
  const [given, setGiven] = useState<ReadonlyMap<string, string>>(new Map());
  const [{ isBusy, error }, setCall] = useState<{ isBusy?: boolean; error?: string }>({});
  if (!start.value) return start.error ? <Notice tone="error">{start.error}</Notice> : <p className="hint">{doing}</p>;
  const { ask, prediction } = turns.at(-1)?.next ?? start.value;

  function answer(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    if (!ask || isBusy) return;
    const form = new FormData(event.currentTarget);
    const cells = ask.questions.map(({ column }, index) => ({
      column,
      value: (form.get(`cell-${index}`) as string).trim(),
    }));
    const answers = [...turns.flatMap((turn) => turn.cells), ...cells].map(
      ({ column, value }) => [column, value] as const,
    );
    setGiven(new Map([...given, ...answers]));
    setCall({ isBusy: true });
    worker
      .call((api) => api.next(Object.fromEntries(answers)))
      .then(
        (next) => {
          setTurns([...turns, { slot: ask.slot, cells, probability: next.probability, costSoFar: next.cost, next }]);
          setCall({});
        },
        (cause: unknown) => setCall({ error: messageOf(cause) }),
      );
  }
  const goBack = (kept: number): void => {
    setTurns(turns.slice(0, kept));
    setCall({});
  };
  const newCase = (): void => {
    goBack(0);
    setGiven(new Map());
  };

  return (
    <form className="stack" onSubmit={answer}>
      <PathView summary={summary} prior={start.value.probability} reveals={turns} />
      <p role="status">
        {ask ? (
          <>
            Next it asks for <strong>{ask.slot}</strong>, at a cost of {formatCost(ask.cost)}.
          </>
        ) : (
          <>
            It stops here, and predicts <strong>{predictionText(summary, prediction)}</strong>.
          </>
        )}
      </p>
      <div
        className="interview-fields"
        key={`${turns.length} ${given.size === 0}`}
        ref={turns.length > 0 ? focusFirst : undefined}
      >
        {ask?.questions.map((question, index) => (
          <Question key={question.column} {...question} name={`cell-${index}`} given={given.get(question.column)} />
        ))}
      </div>
      {error && <Notice tone="error">{error}</Notice>}
      <div className="row wrap">
        <Button look="primary" type="submit" disabled={!ask || isBusy}>
          Reveal
        </Button>
        <Button disabled={turns.length === 0 || isBusy} onClick={() => goBack(turns.length - 1)}>
          Back
        </Button>
        <Button disabled={given.size === 0 || isBusy} onClick={newCase}>
          New case
        </Button>
        {isBusy && <span className="hint">{doing}</span>}
      </div>
    </form>
  );
}

/** A row as the Train form's model is given it. */
import { useCallback, useState, type ReactElement } from 'react';
import type { Row } from '../../data/dataset.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import type { PromptKeys } from '../../workers/data/protocol.ts';
import { connectData, type DataConnection } from '../../workers/studio/connect.ts';
import { Button } from '../controls/Button.tsx';
import { Notice } from '../controls/Notice.tsx';
import { counted, formatCount } from '../format.ts';
import { noteChange } from '../library/holdings.ts';
import type { ConfigProps } from '../methods/panel.ts';
import { origins } from '../state/settings.ts';
import { useFresh, useLoaded, type Loading } from '../state/use-loaded.ts';
import { Answers, RowImages } from './RowParts.tsx';

interface Opened {
  /** Set once it has the tokenizer. */
  readonly worker?: DataConnection;
  readonly needsHub?: boolean;
  readonly error?: string;
}

type PromptModel = Opened & { readonly fetchFromHub: () => void };

const PROMPT_KEYS = [
  'model_name_or_path',
  'model_revision',
  'init_weights_from',
  'apply_chat_template',
  'chat_template',
  'chat_template_kwargs',
] as const satisfies (keyof PromptKeys)[];

/** A worker with the model's tokenizer. The Hub is asked only after `fetchFromHub`. */
export function usePromptModel(config: TrainConfig): PromptModel {
  const name = config.model_name_or_path;
  // As text, so that a change to any other key keeps the worker.
  const keys = JSON.stringify(Object.fromEntries(PROMPT_KEYS.map((key) => [key, config[key]])));
  /** A new object for each click, so that a failed fetch can be tried again. */
  const [consent, setConsent] = useState<{ readonly name: string }>();
  const open = useCallback(
    async ({ own }: Loading): Promise<Opened> => {
      const worker = own(connectData());
      const mayFetch = consent?.name === name;
      const hasTokenizer = await worker
        .call((api) => api.openModel(JSON.parse(keys) as PromptKeys, origins(), mayFetch))
        .finally(() => mayFetch && noteChange());
      return hasTokenizer ? { worker } : { needsHub: true };
    },
    [name, keys, consent],
  );
  const { value, error } = useFresh(open);
  return { ...(error ? { error, needsHub: consent?.name === name } : value), fetchFromHub: () => setConsent({ name }) };
}

interface PagerProps {
  readonly index: number;
  readonly rows: number;
  readonly onChange: (index: number) => void;
}

function Pager({ index, rows, onChange }: PagerProps): ReactElement {
  return (
    <>
      <span className="hint">
        Row {formatCount(index + 1)} of {formatCount(rows)}
      </span>
      <Button icon="left" label="Previous row" onClick={() => onChange((index - 1 + rows) % rows)} />
      <Button icon="right" label="Next row" onClick={() => onChange((index + 1) % rows)} />
    </>
  );
}

function textOfRow({ messages, verbatim, problem }: Row): string {
  return messages?.map(({ role, content }) => `${role}: ${content}`).join('\n\n') ?? verbatim ?? problem;
}

interface PromptCardProps extends ConfigProps {
  readonly className: string;
  readonly model: PromptModel;
  readonly row: Row | undefined;
  /** Why there is no row. */
  readonly error: string | undefined;
  readonly pager: PagerProps | undefined;
}

export function PromptCard({ className, config, model, row, error, pager }: PromptCardProps): ReactElement {
  const { worker, needsHub, fetchFromHub } = model;
  const prompt = useLoaded(
    useCallback(async () => row && worker?.call((api) => api.prompt(config, row)), [worker, config, row]),
  );
  const failure = model.error ?? error ?? prompt.error;
  const name = config.model_name_or_path;
  return (
    <section className={`column prompt-card ${className}`} aria-label="Prompt">
      <header>
        <div className="grow">
          <h3>{prompt.value ? 'The prompt, as the model sees it' : "The row's text"}</h3>
          <p className="hint">
            {prompt.value
              ? `${counted(prompt.value.ids.length, 'token')} of ${name}, under the Train form's settings.`
              : `Without the form's system prompt, or the chat template of ${name}.`}
          </p>
        </div>
        {pager && <Pager {...pager} />}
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
      <RowImages images={row?.images} />
      <pre className="well" tabIndex={0} data-exact={prompt.value !== undefined}>
        {prompt.value?.text ?? (row && textOfRow(row))}
      </pre>
      {row && row.answers.length > 0 && (
        <div className="prompt-answers">
          <span className="hint">Right</span>
          <Answers answers={row.answers} />
        </div>
      )}
    </section>
  );
}

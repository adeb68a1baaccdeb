/** Tries a reward on written examples or, when asked, on the model's own rollouts. */
import { proxy } from 'comlink';
import { Fragment, useCallback, useState, type ReactElement } from 'react';
import { messageOf } from '../../base/errors.ts';
import type { RewardInput } from '../../rewards/sandbox/contract.ts';
import type { Trial, TrialRollout } from '../../workers/rewards/protocol.ts';
import { connectSamples } from '../../workers/studio/connect.ts';
import { Button } from '../controls/Button.tsx';
import { Segments, TextBox } from '../controls/Fields.tsx';
import { Notice } from '../controls/Notice.tsx';
import { ProgressBar } from '../controls/Progress.tsx';
import { capitalised, formatNumber } from '../format.ts';
import { useDraft } from '../state/draft.ts';
import { origins } from '../state/settings.ts';
import { studio } from '../state/studio.ts';
import { useFresh, type Loading } from '../state/use-loaded.ts';
import { mayRunReward } from './consent.ts';

const SOURCES = { examples: 'Examples', model: 'From the model' };

type SampleSource = keyof typeof SOURCES;

function examples(own?: string): Promise<TrialRollout[]> {
  return studio.call((api) => api.exampleRollouts(useDraft.getState().draft, origins(), own));
}

function samplesFrom(source: SampleSource, { own, report }: Loading): Promise<TrialRollout[]> {
  const { draft } = useDraft.getState();
  if (source === 'examples') return examples();
  const worker = own(connectSamples());
  // Closing it gives the GPU back.
  return worker.call((api) => api.draw(draft, origins(), report, proxy(mayRunReward))).finally(() => worker.close());
}

interface Tried {
  readonly code: string;
  /** The samples that were on show, and those that were tried, which may have a reply of the user's own too. */
  readonly drawn: readonly TrialRollout[];
  readonly samples: readonly TrialRollout[];
  readonly trials: readonly Trial[];
}

function TrialItem({ sample, trial }: { readonly sample: TrialRollout; readonly trial?: Trial }): ReactElement {
  const output = trial && 'value' in trial ? trial : undefined;
  return (
    <li>
      <strong>{sample.label}</strong>
      {output && <output>{Number.isNaN(output.value) ? 'left out' : formatNumber(output.value)}</output>}
      {trial && 'error' in trial && <Notice tone="error">{trial.error}</Notice>}
      {output?.log && <pre className="reward-log">{output.log.trimEnd()}</pre>}
      {sample.input.completion && <pre>{sample.input.completion.replace(/\s+/g, ' ')}</pre>}
    </li>
  );
}

const LONGEST_CELL = 300;

/** The record that the reward is given, a column a line. */
function RowItem({ row, answers }: RewardInput): ReactElement {
  return (
    <li className="well reward-prompt">
      <dl aria-label="The row">
        {Object.entries(row).map(([column, value]) => {
          const text = JSON.stringify(value) ?? '';
          return (
            <Fragment key={column}>
              <dt className="code">row{/^[a-z_]\w*$/i.test(column) ? `.${column}` : `[${JSON.stringify(column)}]`}</dt>
              <dd>{text.length > LONGEST_CELL ? `${text.slice(0, LONGEST_CELL)}…` : text}</dd>
            </Fragment>
          );
        })}
        {answers.length > 0 && JSON.stringify(answers) !== JSON.stringify(row.answers) && (
          <>
            <dt className="code">answers</dt>
            <dd>{JSON.stringify(answers)}</dd>
          </>
        )}
      </dl>
    </li>
  );
}

export function RewardTrials({ name, code }: { readonly name: string; readonly code: string }): ReactElement {
  const [source, setSource] = useState<SampleSource>('examples');
  const draw = useCallback((loading: Loading) => samplesFrom(source, loading), [source]);
  const { value: drawn, activity, error } = useFresh(draw);
  const [tried, setTried] = useState<Tried>();
  const [trying, setTrying] = useState(false);
  const [own, setOwn] = useState('');
  const samples = tried && tried.drawn === drawn ? tried.samples : drawn;
  const trials = tried?.code === code && tried.drawn === drawn ? tried.trials : [];
  const values = trials.flatMap((trial) => ('value' in trial ? trial.value : []));

  const run = async (drawn: readonly TrialRollout[]): Promise<void> => {
    setTrying(true);
    try {
      const samples = own && source === 'examples' ? await examples(own) : drawn;
      setTried({ code, drawn, samples, trials: await studio.call((api) => api.tryReward(name, code, samples)) });
    } catch (error) {
      setTried({ code, drawn, samples: drawn, trials: [{ error: messageOf(error) }] });
    }
    setTrying(false);
  };

  return (
    <section className="stack" aria-label="Sample rollouts">
      <div className="row wrap reward-sources">
        <Segments className="grow" label="Sample rollouts" value={source} options={SOURCES} onChange={setSource} />
        <Button icon="play" disabled={!drawn || trying} onClick={() => drawn && void run(drawn)}>
          Try it
        </Button>
      </div>
      {source === 'examples' && (
        <TextBox
          label="A reply of your own, to try beside them"
          rows={2}
          spellCheck={false}
          value={own}
          onChange={setOwn}
        />
      )}
      {error && <Notice tone="error">{error}</Notice>}
      {!samples && !error && (
        <>
          <p className="hint">{capitalised(activity?.label ?? 'opening')}</p>
          <ProgressBar label="Sample rollouts" fraction={activity?.fraction} />
        </>
      )}
      {values.length === samples?.length && new Set(values).size === 1 && (
        <Notice tone="warning">
          Every sample gets the same. A reward teaches only by how rollouts of one prompt differ.
        </Notice>
      )}
      {samples && (
        <ul className="reward-trials" tabIndex={0} aria-label="Rewards of the samples">
          {samples.map((sample, index) => (
            <Fragment key={index}>
              {sample.input.problem !== samples[index - 1]?.input.problem && <RowItem {...sample.input} />}
              <TrialItem sample={sample} trial={trials.at(index)} />
            </Fragment>
          ))}
        </ul>
      )}
    </section>
  );
}

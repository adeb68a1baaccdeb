/** The reward debugger: edit a run's rewards, and see what its stored rollouts would then have taught. */
import { useCallback, useEffect, useMemo, useState, type ReactElement } from 'react';
import type { EditedReward, Review, View } from '../../runs/debugger/debugger.ts';
import { diagnose } from '../../runs/diagnosis/diagnose.ts';
import type { RunSummary } from '../../workers/runs/protocol.ts';
import { connectDebugger } from '../../workers/studio/connect.ts';
import { StepChart } from '../charts/StepChart.tsx';
import { NOW, START } from '../charts/style.ts';
import { Button } from '../controls/Button.tsx';
import { Select } from '../controls/Fields.tsx';
import { Notice } from '../controls/Notice.tsx';
import { ProgressBar } from '../controls/Progress.tsx';
import { download } from '../download.ts';
import { Tiles } from '../controls/Tiles.tsx';
import { capitalised, counted, formatCount, formatSigned } from '../format.ts';
import { reportRunsError, useRunsScreen } from '../runs/screen.ts';
import type { RunRecord } from '../state/run-record.ts';
import { origins } from '../state/settings.ts';
import { useLoaded, type Loading } from '../state/use-loaded.ts';
import { editedRewards, faultIn, useTypedRewards } from './edits.ts';
import { Fork } from './Fork.tsx';
import { Checks, Ranking, type MarkPair } from './Ranking.tsx';
import { Rewards } from './Rewards.tsx';
import './debugger.css';

/** Long enough that half a word of code is not flagged as an error. */
const TYPING_PAUSE_MILLISECONDS = 300;

const FILTERS: Readonly<Record<View['filter'], string>> = {
  varied: 'Prompts whose rewards differ',
  changed: 'Prompts where a sign changed',
  wrong: 'Prompts where wrong beats right',
  all: 'All prompts',
};

/** Lags behind `text` until that has rested. Undefined leaves it as it was. */
function useRested(text: string | undefined): string | undefined {
  const [rested, setRested] = useState(text);
  useEffect(() => {
    if (text === undefined) return;
    const timer = setTimeout(() => setRested(text), TYPING_PAUSE_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [text]);
  return rested;
}

function Effect({ review }: { readonly review: Review }): ReactElement {
  const { rollouts, groups, reversed, zeroed, before, after } = review;
  const tiles = [
    [
      'Changed sign',
      formatCount(reversed),
      `of ${counted(rollouts, 'advantage')}; ${formatCount(zeroed)} more went to or from 0`,
    ],
    [
      'Correlation with length',
      formatSigned(after.lengthCorrelation),
      `${formatSigned(before.lengthCorrelation)} as trained`,
    ],
    [
      'Wrong beats right',
      formatCount(after.wrongGroups),
      `of ${counted(groups, 'prompt')}; ${formatCount(before.wrongGroups)} as trained`,
    ],
  ].slice(0, Number.isNaN(after.wrongGroups) ? 2 : 3);
  return (
    <section className="card summary" aria-label="Effect">
      <Tiles tiles={tiles} />
    </section>
  );
}

function RewardChart({ before, after }: Review): ReactElement {
  const last = after.curve.x[after.curve.x.length - 1];
  return (
    <StepChart
      title="Reward of the stored rollouts"
      hint="A mended reward should not climb where the model got worse."
      series={[
        { ...after.curve, ...NOW, label: 'edited' },
        { ...before.curve, ...START, label: 'as trained' },
      ]}
      latestStep={last}
      lastStep={last}
      unsmoothed
    />
  );
}

export function Debugger({
  run,
  record,
}: {
  readonly run: RunSummary;
  readonly record: RunRecord | undefined;
}): ReactElement {
  const { id, config } = run;
  const [typed, setTyped] = useTypedRewards(run);
  const fault = faultIn(typed, config);
  const wanted = fault ? undefined : JSON.stringify(editedRewards(typed, config));
  const rested = useRested(wanted);
  const rewards = useMemo(() => JSON.parse(rested ?? '[]') as EditedReward[], [rested]);
  const [view, setView] = useState<View>({ filter: 'varied', page: 0 });

  const opened = useLoaded(
    useCallback(
      async ({ own }: Loading) => {
        const worker = own(connectDebugger());
        await worker.call((api) => api.open(id, origins()));
        return worker;
      },
      [id],
    ),
  );
  const worker = opened.value;
  const reviewed = useLoaded(
    useCallback(
      async ({ report }: Loading) =>
        rewards.length > 0 ? worker?.call((api) => api.review(rewards, view, report)) : undefined,
      [worker, rewards, view],
    ),
  );
  // While the code has a fault, the last ranking stays in view, dimmed.
  const [review, keep] = useState<Review>();
  if (reviewed.value && reviewed.value !== review) keep(reviewed.value);
  const error = opened.error ?? fault ?? (reviewed.isLoading ? undefined : reviewed.error);
  const isCurrent = review !== undefined && !error && !reviewed.isLoading && wanted === rested;

  const findings = useMemo(
    () =>
      (record ? diagnose({ ...record.info, metrics: record.metrics }) : []).filter(
        ({ soundUntil }) => soundUntil !== undefined,
      ),
    [record],
  );
  const failing = review?.checks.filter(({ passes }) => !passes).length ?? 0;
  const obstacle = !isCurrent
    ? 'The rewards have to be scored first.'
    : failing > 0
      ? `The rewards must first pass ${counted(failing, 'more check')}.`
      : undefined;
  const mark: MarkPair = (pair, isKept) =>
    void worker
      ?.call((api) => api.markPair(pair, isKept))
      .then(() => setView((same) => ({ ...same })), reportRunsError);
  const saveCsv = (): void =>
    void worker
      ?.call((api) => api.csv(rewards))
      .then((text) => download(`${run.folder}-ranking.csv`, text, 'text/csv'), reportRunsError);
  const { groups = [], page = 0, pages = 0 } = review?.shown ?? {};

  return (
    <>
      <header className="row wrap band run-header">
        <div className="run-title">
          <h2>Reward debugger</h2>
          <p className="ellipsis">{run.title}</p>
        </div>
        <div className="row run-buttons">
          <Button icon="download" label="Download the ranking as CSV" disabled={!isCurrent} onClick={saveCsv}>
            CSV
          </Button>
          <Button icon="left" onClick={() => useRunsScreen.setState({ debugged: undefined })}>
            Back to the run
          </Button>
        </div>
      </header>
      <div className="debugger">
        <div className="scrolling-cards">
          <Rewards config={config} typed={typed} reviewed={review?.rewards ?? []} onChange={setTyped} />
          {error && <Notice tone="error">{error}</Notice>}
          <Checks checks={review?.checks ?? []} onMark={mark} />
          <Fork
            {...{ run, rewards, obstacle }}
            soundUntil={Math.min(...findings.flatMap(({ soundUntil }) => soundUntil ?? []))}
          />
          {review && <RewardChart {...review} />}
        </div>
        <section className="scrolling-cards" aria-label="Ranking" aria-busy={!isCurrent && !error} data-stale={!!error}>
          {!error && (reviewed.activity ?? !review) && (reviewed.isLoading || !review) && (
            <div className="card debugger-card debugger-progress">
              <p className="hint">{capitalised(reviewed.activity?.label ?? 'reading the rollouts')}</p>
              <ProgressBar label="Ranking" fraction={reviewed.activity?.fraction} />
            </div>
          )}
          {findings.map(({ title, evidence }) => (
            <Notice key={title} tone="warning">
              <strong>{title}.</strong> {evidence}
            </Notice>
          ))}
          {review && !review.isAsTrained && (
            <Notice tone="info">
              This run's method does more than take a weighted sum less its group's mean. Here both rankings do only
              that.
            </Notice>
          )}
          {review && <Effect review={review} />}
          {review && (
            <div className="row debugger-pages">
              <Select
                aria-label="Show"
                value={view.filter}
                options={FILTERS}
                onChange={(filter) => setView({ filter: filter as View['filter'], page: 0 })}
              />
              <span className="hint grow">
                {pages > 0 ? `Page ${formatCount(page + 1)} of ${formatCount(pages)}, latest first` : 'There are none.'}
              </span>
              <Button
                icon="left"
                label="Previous page"
                disabled={page === 0}
                onClick={() => setView({ ...view, page: page - 1 })}
              />
              <Button
                icon="right"
                label="Next page"
                disabled={page + 1 >= pages}
                onClick={() => setView({ ...view, page: page + 1 })}
              />
            </div>
          )}
          {groups.map((group) => (
            <Ranking
              key={`${group.step} ${group.group}`}
              group={group}
              names={review!.rewards.map(({ name }) => name)}
              onMark={mark}
            />
          ))}
        </section>
      </div>
    </>
  );
}

/** The queue, above the run in view. */
import type { ReactElement } from 'react';
import { mean } from '../../base/statistics.ts';
import { Button } from '../controls/Button.tsx';
import { Notice } from '../controls/Notice.tsx';
import { ProgressBar } from '../controls/Progress.tsx';
import { capitalised, formatCount } from '../format.ts';
import { useRunsScreen } from '../runs/screen.ts';
import { useQueue } from '../state/queue.ts';
import { useRuns } from '../state/runs.ts';
import { goTo } from '../state/screen.ts';
import { reportCrash } from '../state/studio.ts';
import { Departures } from '../train/Departures.tsx';
import { timeText } from '../train/estimate-text.ts';
import { continueQueue, dequeue, retry } from './drive.ts';
import { isOver, placesOf, shareDone, timeLeft, type Place } from './progress.ts';
import { useForecasts } from './use-forecasts.ts';
import './sweep.css';

function attempt(work: Promise<void>): void {
  work.catch(reportCrash);
}

function showRuns(places: readonly Place[]): void {
  useRunsScreen.setState({ selected: places.flatMap(({ run }) => run?.id ?? []) });
  goTo('runs');
}

function Entry({ place }: { readonly place: Place }): ReactElement {
  const { title, status, run, error } = place;
  return (
    <li className="row" data-status={status}>
      <span className="queue-status">{capitalised(status)}</span>
      {run ? (
        <button type="button" className="link queue-title" onClick={() => showRuns([place])}>
          {title}
        </button>
      ) : (
        <span className="queue-title">{title}</span>
      )}
      <span className="grow hint">
        {status === 'failed' && error}
        {run && !isOver(place) && `step ${formatCount(run.step)} of ${formatCount(run.totalSteps)}`}
      </span>
      {status === 'failed' && (
        <Button icon="refresh" label={`Try ${title} again`} onClick={() => attempt(retry(place))} />
      )}
      {status === 'waiting' && (
        <Button icon="close" label={`Take ${title} out of the queue`} onClick={() => attempt(dequeue([place]))} />
      )}
    </li>
  );
}

export function QueueBand(): ReactElement {
  const { runs: queued, hold } = useQueue();
  const stored = useRuns((state) => state.runs);
  const places = placesOf(queued, stored);
  const left = places.filter((place) => !isOver(place));
  const finished = places.filter(({ status }) => status === 'finished');
  const failed = places.length - left.length - finished.length;
  const seconds = timeLeft(places, useForecasts(queued));
  return (
    <section className="band queue" aria-label="Queue">
      <div className="row wrap">
        <h2>Queue</h2>
        <span role="status">
          {finished.length} of {places.length} finished{failed > 0 && `, ${failed} failed`}
        </span>
        {left.length > 0 && seconds && <span className="hint">{timeText(seconds)} left</span>}
        <div className="grow">
          <ProgressBar label="Queue" fraction={mean(places.map(shareDone))} />
        </div>
        <Button icon="chart" disabled={finished.length < 2} onClick={() => showRuns(finished)}>
          Compare
        </Button>
        <Button
          look="quiet"
          title="Runs that have begun are kept, and one that is training goes on"
          onClick={() => attempt(dequeue(places))}
        >
          Clear the queue
        </Button>
      </div>
      {hold !== undefined && left.length > 0 && (
        <>
          <Notice tone="info">
            <p>The queue waits. {hold}</p>
            <Button icon="play" onClick={() => attempt(continueQueue())}>
              Continue the queue
            </Button>
          </Notice>
          <Departures configs={left.map(({ config }) => config)} />
        </>
      )}
      <ol aria-label="Runs in the queue" tabIndex={0}>
        {places.map((place) => (
          <Entry key={place.id} place={place} />
        ))}
      </ol>
    </section>
  );
}

/** The time, the memory and the download size, beside the button that starts the work. */
import { useEffect, useState, type ReactElement } from 'react';
import { messageOf } from '../../base/errors.ts';
import type { Forecast, SamplingJob } from '../../workers/config/protocol.ts';
import { Button } from '../controls/Button.tsx';
import { Notice } from '../controls/Notice.tsx';
import { capitalised, formatBytes } from '../format.ts';
import { useLibrary } from '../state/library.ts';
import { origins } from '../state/settings.ts';
import { studio } from '../state/studio.ts';
import { downloadText, timeText } from './estimate-text.ts';
import { refreshForecast, useFormForecast } from './forecast.ts';
import { keepSpeed, useGpuBusy, useSpeed } from './speed.ts';

const HOW = "Counted from the model's size and the lengths of the data, at the speed that was measured on this device.";
const WHY_A_RANGE = 'The model decides how long its replies are: from the bare answers up to the length limit.';

interface LineProps {
  readonly forecast: Forecast | undefined;
  readonly error: string | undefined;
  readonly onAskHub: () => void;
}

function Line({ forecast, error, onAskHub }: LineProps): ReactElement {
  const { seconds, gpuBytes, unknownModels = [], leavesOutJudge } = forecast ?? {};
  const memory = `of memory${leavesOutJudge ? ', plus the judge’s time and memory' : ''}`;
  const parts = forecast
    ? [seconds && timeText(seconds), gpuBytes && `${formatBytes(gpuBytes)} ${memory}`, downloadText(forecast)]
    : [];
  return (
    <div className="row estimate" role="group" aria-label="Estimate">
      <p className="grow hint" title={seconds && (seconds[0] === seconds[1] ? HOW : `${HOW} ${WHY_A_RANGE}`)}>
        {error ?? capitalised(parts.filter(Boolean).join('\u00a0· '))}
      </p>
      {unknownModels.some((name) => name.includes('/')) && (
        <Button look="quiet" title="Reads the model's config and file sizes, and no weights" onClick={onAskHub}>
          Ask the Hub
        </Button>
      )}
      {seconds && <Button icon="refresh" label="Measure the speed again" onClick={() => keepSpeed(undefined)} />}
    </div>
  );
}

export function RunEstimate(): ReactElement {
  const { forecast, error } = useFormForecast();
  return (
    <>
      {forecast?.notice && <Notice tone="warning">{forecast.notice}</Notice>}
      <Line forecast={forecast} error={error} onAskHub={() => void refreshForecast(true)} />
    </>
  );
}

/** For all the jobs together. */
export function SamplingEstimate({ jobs }: { readonly jobs: readonly SamplingJob[] }): ReactElement {
  const [outcome, setOutcome] = useState<{ forecast?: Forecast; error?: string }>({});
  const [askedFor, setAskedFor] = useState<{ readonly json: string }>();
  const speed = useSpeed();
  const busy = useGpuBusy();
  const library = useLibrary((state) => state.datasets);
  const json = JSON.stringify(jobs);

  useEffect(() => {
    let current = true;
    const askHub = askedFor?.json === json;
    studio
      .call((api) => api.forecastSampling(JSON.parse(json) as SamplingJob[], { ...origins(), speed, askHub }))
      .then(
        (forecast) => current && setOutcome({ forecast }),
        (error: unknown) =>
          current && setOutcome(({ forecast }) => (askHub ? { forecast, error: messageOf(error) } : {})),
      );
    return () => {
      current = false;
    };
  }, [json, askedFor, speed, busy, library]);

  const forecast = jobs.length > 0 ? outcome.forecast : undefined;
  return <Line forecast={forecast} error={outcome.error} onAskHub={() => setAskedFor({ json })} />;
}

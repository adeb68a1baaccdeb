/** The logs of real models' runs that ship with the app, as `npm run record` makes them. None is fetched until it is asked for. */
import type { ReactElement } from 'react';
import { groupBy } from '../../base/lists.ts';
import { PRESETS } from '../../methods/registry.ts';
import { Button } from '../controls/Button.tsx';
import { receiveRun, reportRunsError, useRunsScreen } from '../runs/screen.ts';
import { refreshRuns, useRuns } from '../state/runs.ts';
import { goTo } from '../state/screen.ts';

const ADDRESSES = import.meta.glob<string>('./runs/*.zip', { query: '?url&no-inline', import: 'default', eager: true });
const nameOf = (path: string): string => path.slice('./runs/'.length, -'.zip'.length);
/** A preset's own run sorts after its baseline, and so is the one left in view. */
const BY_PRESET = groupBy(Object.keys(ADDRESSES).sort(), (path) => nameOf(path).split('.')[0]);

/** A second click waits for the first, and so finds its run stored. */
let opening = Promise.resolve();

function openInTurn(paths: readonly string[]): void {
  goTo('runs');
  opening = opening.then(() => open(paths)).catch(reportRunsError);
}

async function open(paths: readonly string[]): Promise<void> {
  await refreshRuns();
  for (const path of paths) {
    const folder = `recorded-${nameOf(path)}`;
    const stored = useRuns.getState().runs?.find((run) => run.recordedWith && run.folder === folder);
    if (stored) {
      useRunsScreen.setState({ selected: [stored.id] });
      continue;
    }
    const response = await fetch(ADDRESSES[path]).catch(() => undefined);
    if (!response?.ok) throw new Error('The recorded run could not be fetched. Check the connection, and try again.');
    await receiveRun(new File([await response.blob()], `${folder}.zip`), () => undefined);
  }
}

export function RecordedRuns(): ReactElement {
  return (
    <>
      <h3>Or see what a real model did</h3>
      <p className="hint">The charts of recorded runs. No model is downloaded, and nothing is trained.</p>
      <div className="row wrap">
        {[...BY_PRESET].map(([preset, paths]) => (
          <Button key={preset} onClick={() => openInTurn(paths)}>
            Recorded: {PRESETS[preset].title}
          </Button>
        ))}
      </div>
    </>
  );
}

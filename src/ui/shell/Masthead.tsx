import type { ReactElement } from 'react';
import { FileButton } from '../controls/Button.tsx';
import { Segments } from '../controls/Fields.tsx';
import { Icon } from '../controls/Icon.tsx';
import { ProgressBar } from '../controls/Progress.tsx';
import { useEvaluating } from '../evaluate/progress.ts';
import { capitalised, formatCount, formatPercent } from '../format.ts';
import { receiveFiles } from '../incoming/route.ts';
import { currentStep, isActive } from '../state/run-record.ts';
import { useRun } from '../state/run.ts';
import { SCREENS, useScreen } from '../state/screen.ts';
import { useSettings, type Theme } from '../state/settings.ts';

/** Keeps a run that is under way in view on the other screens. */
function RunIndicator(): ReactElement | null {
  const run = useRun((state) => state.run);
  const screen = useScreen();
  if (!run || !isActive(run) || screen === 'train') return null;
  const { title, totalSteps } = run.info;
  return (
    <a className="row indicator" href="#train" title={title}>
      {run.status === 'running' ? 'Training' : capitalised(run.status)}, step {formatCount(currentStep(run))} of{' '}
      {formatCount(totalSteps)}
      <ProgressBar label={title} fraction={currentStep(run) / Math.max(1, totalSteps)} />
    </a>
  );
}

/** Likewise an evaluation. */
function EvaluationIndicator(): ReactElement | null {
  const running = useEvaluating((state) => state.running);
  const screen = useScreen();
  if (!running || screen === 'evaluate') return null;
  return (
    <a className="row indicator" href="#evaluate" title={running.label}>
      Evaluating {running.fraction !== undefined && formatPercent(running.fraction)}
      <ProgressBar label="Evaluation" fraction={running.fraction} />
    </a>
  );
}

const THEMES = { system: 'System theme', light: 'Light theme', dark: 'Dark theme' };

export function Masthead(): ReactElement {
  const theme = useSettings((settings) => settings.theme);
  const choose = (chosen: Theme): void => useSettings.setState({ theme: chosen });
  const shown = useScreen();
  return (
    <header className="row band masthead">
      <img src="icon.svg" alt="" width={24} height={24} />
      <h1>Rollout Studio</h1>
      <nav aria-label="Screens">
        {SCREENS.map((screen) => (
          <a key={screen} className="row" href={`#${screen}`} aria-current={screen === shown ? 'page' : undefined}>
            {capitalised(screen)}
          </a>
        ))}
      </nav>
      <RunIndicator />
      <EvaluationIndicator />
      <FileButton picks="anything" look="quiet" onPick={receiveFiles}>
        Open files
      </FileButton>
      <Segments
        label="Theme"
        value={theme}
        options={THEMES}
        iconOf={(name) => <Icon name={name} />}
        onChange={choose}
      />
    </header>
  );
}

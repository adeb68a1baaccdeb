import { lazy, Suspense, useEffect, type ComponentType, type ReactElement } from 'react';
import { LoadGuard, Notice } from './controls/Notice.tsx';
import { useDataQuestions } from './data/importing.ts';
import { ALL_PANELS } from './methods/panels.ts';
import { ConsentDialog } from './rewards/ConsentDialog.tsx';
import { DropTarget } from './shell/DropTarget.tsx';
import { Masthead } from './shell/Masthead.tsx';
import { StatusBar } from './shell/StatusBar.tsx';
import { useAdding } from './state/models.ts';
import { useQueue } from './state/queue.ts';
import { useRun } from './state/run.ts';
import { useScreen, type Screen } from './state/screen.ts';
import { useStudio } from './state/studio.ts';
import { Gallery } from './train/Gallery.tsx';
import { TrainPanel } from './train/TrainPanel.tsx';

function InsecureNotice(): ReactElement {
  return (
    <Notice tone="error">
      <strong>A page on plain HTTP may not keep runs or use WebGPU.</strong> Open the studio at <code>localhost</code>,
      or serve it over HTTPS. If it runs on another machine, forward its port:{' '}
      <code>ssh -L PORT:localhost:PORT HOST</code>.
    </Notice>
  );
}

function CrashNotice(): ReactElement | null {
  const crash = useStudio((state) => state.crash);
  useEffect(() => void (crash && scrollTo(0, 0)), [crash]);
  if (!crash) return null;
  return (
    <Notice tone="error" onDismiss={() => useStudio.setState({ crash: undefined })}>
      {crash}
    </Notice>
  );
}

const RunView = lazy(async () => ({ default: (await import('./run/RunView.tsx')).RunView }));
const QueueBand = lazy(async () => ({ default: (await import('./sweep/QueueBand.tsx')).QueueBand }));

function TrainScreen(): ReactElement {
  const run = useRun((state) => state.run);
  const hasQueue = useQueue(({ runs }) => runs.length > 0);
  return (
    <div className="screen screen-split">
      <div className="sidebar">
        <TrainPanel />
      </div>
      <div className="workspace">
        <LoadGuard what="The run's view">
          <Suspense>{hasQueue && <QueueBand />}</Suspense>
          <Suspense>{run ? <RunView run={run} /> : <Gallery />}</Suspense>
        </LoadGuard>
      </div>
    </div>
  );
}

/** All but the first load when they are asked for. */
const VIEWS: Readonly<Record<Screen, ComponentType>> = {
  train: TrainScreen,
  rollouts: lazy(async () => ({ default: (await import('./rollouts/RolloutsScreen.tsx')).RolloutsScreen })),
  runs: lazy(async () => ({ default: (await import('./runs/RunsScreen.tsx')).RunsScreen })),
  evaluate: lazy(async () => ({ default: (await import('./evaluate/EvaluateScreen.tsx')).EvaluateScreen })),
  playground: lazy(async () => ({ default: (await import('./playground/PlaygroundScreen.tsx')).PlaygroundScreen })),
  library: lazy(async () => ({ default: (await import('./library/LibraryScreen.tsx')).LibraryScreen })),
  benchmark: lazy(async () => ({ default: (await import('./benchmark/BenchmarkScreen.tsx')).BenchmarkScreen })),
};

function Screens(): ReactElement {
  const screen = useScreen();
  const View = VIEWS[screen];
  return (
    <LoadGuard key={screen} what="This screen">
      <Suspense>
        <View />
      </Suspense>
    </LoadGuard>
  );
}

const ColumnsDialog = lazy(async () => ({ default: (await import('./data/ColumnsDialog.tsx')).ColumnsDialog }));
const HubDialog = lazy(async () => ({ default: (await import('./data/HubDialog.tsx')).HubDialog }));

/** What an import may ask, on any screen. */
function DataDialogs(): ReactElement {
  const { columns, hub } = useDataQuestions();
  return (
    <LoadGuard what="The import's dialog">
      <Suspense>
        {hub && <HubDialog question={hub} />}
        {columns && <ColumnsDialog key={columns.name} question={columns} />}
      </Suspense>
    </LoadGuard>
  );
}

const AddModelDialog = lazy(async () => ({ default: (await import('./models/AddModelDialog.tsx')).AddModelDialog }));

/** For the shell: a model can be dropped on any screen. */
function ModelDialogs(): ReactElement {
  const stack = useAdding((state) => state.stack);
  return (
    <Suspense>
      {stack.map((adding, depth) => (
        <AddModelDialog key={`${depth} ${adding.folder} ${adding.stage.kind}`} {...adding} />
      ))}
    </Suspense>
  );
}

export function App(): ReactElement {
  return (
    <div className="app">
      <Masthead />
      <main className="column">
        <CrashNotice />
        {!isSecureContext && <InsecureNotice />}
        <Screens />
      </main>
      <StatusBar />
      <DataDialogs />
      <ModelDialogs />
      {ALL_PANELS.map(({ Dialogs }, index) => Dialogs && <Dialogs key={index} />)}
      <ConsentDialog />
      <DropTarget />
    </div>
  );
}

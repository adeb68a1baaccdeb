import { useCallback, useMemo, type ReactElement } from 'react';
import { csvText } from '../../../base/csv.ts';
import type { BadRow } from '../../../data/types.ts';
import type { DatasetReport, StoredDataset } from '../../../workers/data/protocol.ts';
import { ChartSubject } from '../../charts/ChartCard.tsx';
import { Button } from '../../controls/Button.tsx';
import { Icon } from '../../controls/Icon.tsx';
import { Notice } from '../../controls/Notice.tsx';
import { useFormPlan } from '../../data/plans.ts';
import { readsLists, trainWith } from '../../data/train-data.ts';
import { download } from '../../download.ts';
import { counted, formatBytes, formatCount } from '../../format.ts';
import { useDraft } from '../../state/draft.ts';
import { useLibrary } from '../../state/library.ts';
import { goTo } from '../../state/screen.ts';
import { studio } from '../../state/studio.ts';
import { useLoaded } from '../../state/use-loaded.ts';
import { DeleteDataButton } from '../DeleteButton.tsx';
import type { Holdings } from '../holdings.ts';
import { ListQuestion, Pairing } from './Choices.tsx';
import { Figures, LabelCharts } from './Labels.tsx';
import { OtherColumns } from './OtherColumns.tsx';
import { Prompts } from './Prompts.tsx';
import './inspector.css';

interface BadRowsProps {
  readonly dataset: StoredDataset;
  readonly listed: readonly BadRow[];
}

function BadRows({ dataset: { name, rows, badRowCount }, listed }: BadRowsProps): ReactElement | undefined {
  if (badRowCount === 0) return undefined;
  const hasShards = listed.some(({ file }) => file !== name);
  const save = (): void => {
    const table = {
      columns: ['file', 'place', 'cause'],
      rows: listed.map(({ file, place, cause }) => [file, place, cause]),
    };
    download('bad-rows.csv', csvText(table), 'text/csv');
  };
  return (
    <section className="bad-rows" aria-label="Bad rows">
      <header className="row wrap">
        <Icon name="warning" />
        <h3>
          {formatCount(badRowCount)} of {formatCount(rows + badRowCount)} rows could not be read, and{' '}
          {badRowCount === 1 ? 'is' : 'are'} left out
        </h3>
        <p className="grow">{listed.length < badRowCount && `These are the first ${formatCount(listed.length)}.`}</p>
        <Button look="quiet" icon="download" onClick={save}>
          Download the list
        </Button>
      </header>
      <ul tabIndex={0} aria-label="Bad rows by line">
        {listed.map(({ file, place, cause }, index) => (
          <li key={index}>
            <strong>{hasShards ? `${file}, ${place}` : place}</strong> <span>{cause}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}

function howRead({ rows, images, bytes, layout, mapping }: StoredDataset, report: DatasetReport | undefined): string {
  const columns = mapping?.problem && `${mapping.problem.join(', ')} → ${mapping.answers?.join(', ') || 'no answers'}`;
  const parts = [
    counted(rows, 'row'),
    images && counted(images, 'image'),
    formatBytes(bytes),
    report?.description,
    layout && !layout.includes('/') && `${layout} layout`,
    columns,
  ];
  return parts.filter(Boolean).join(' · ');
}

/** The button that had the focus went with the list. In one column, this also brings the inspector into view. */
function takeFocus(heading: HTMLElement | null): void {
  heading?.focus();
  heading?.closest('header')?.scrollIntoView();
}

interface InspectorProps {
  readonly dataset: StoredDataset;
  readonly holdings: Holdings | undefined;
}

export function Inspector({ dataset, holdings }: InspectorProps): ReactElement {
  const { id, title, rows } = dataset;
  // The rows never change, though what is said of them does.
  const stored = useMemo(() => ({ id, title, rows }), [id, title, rows]);
  const { value: report, error } = useLoaded(
    useCallback(() => studio.call((api) => api.datasetReport(stored)), [stored]),
  );
  const config = useDraft(({ resolved }) => resolved?.config);
  const plan = useFormPlan();
  const train = async (): Promise<void> => {
    if (plan?.train?.id !== id) await trainWith(dataset);
    goTo('train');
  };
  const isOldKept = holdings?.datasets.some(({ name }) => name === dataset.replaces?.name);
  const hasAnswers = dataset.unanswered !== rows;
  const description = howRead(dataset, report);

  return (
    <>
      <header className="row band inspector-header">
        <Button
          icon="left"
          label="Back to the Library"
          onClick={() => useLibrary.setState({ inspectedId: undefined, leftId: id })}
        />
        <div className="run-title">
          <h2 className="ellipsis" tabIndex={-1} ref={takeFocus}>
            {title}
          </h2>
          <p className="hint ellipsis" title={description}>
            {description}
          </p>
        </div>
        {holdings && <DeleteDataButton dataset={dataset} holdings={holdings} />}
        <Button look="primary" onClick={() => void train()}>
          Set up training
        </Button>
      </header>
      <div className="scrolling-cards">
        {error && <Notice tone="error">{error}</Notice>}
        {dataset.replaces && isOldKept && (
          <Notice tone="info">
            The rows that had this name before are kept as {dataset.replaces.name}, and their runs go on reading them.
          </Notice>
        )}
        {report && (
          <ChartSubject value={title}>
            <BadRows dataset={dataset} listed={report.badRows} />
            {report.notices.length > 0 && <Notice tone="info">{report.notices.join('\n')}</Notice>}
            <div className="inspector-choices">
              {dataset.hasLists && readsLists(config) && <ListQuestion dataset={dataset} summary={report.summary} />}
              <Pairing dataset={dataset} config={config} />
            </div>
            {hasAnswers ? (
              <Figures dataset={dataset} summary={report.summary} candidates={config?.num_candidates ?? 1} />
            ) : (
              <OtherColumns dataset={stored} />
            )}
            <div className="inspector-charts">
              {config && <Prompts dataset={stored} config={config} />}
              {hasAnswers && <LabelCharts dataset={dataset} summary={report.summary} />}
            </div>
          </ChartSubject>
        )}
      </div>
    </>
  );
}

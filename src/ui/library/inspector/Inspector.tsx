import { useCallback, useMemo, type ReactElement } from 'react';
import type { DatasetReport, StoredDataset } from '../../../workers/data/protocol.ts';
import { ChartSubject } from '../../charts/ChartCard.tsx';
import { Button } from '../../controls/Button.tsx';
import { Notice } from '../../controls/Notice.tsx';
import { chooseData, useFormPlan } from '../../data/train-data.ts';
import { useLoaded } from '../../data/use-loaded.ts';
import { counted, formatBytes } from '../../format.ts';
import { useDraft } from '../../state/draft.ts';
import { useLibrary } from '../../state/library.ts';
import { goTo } from '../../state/screen.ts';
import { studio } from '../../state/studio.ts';
import { DeleteDataButton } from '../DeleteButton.tsx';
import type { Holdings } from '../holdings.ts';
import { BadRows } from './BadRows.tsx';
import './inspector.css';
import { Figures, LabelCharts } from './Labels.tsx';
import { ListQuestion } from './ListQuestion.tsx';
import { Pairing } from './Pairing.tsx';
import { Prompts } from './Prompts.tsx';

function howRead({ rows, images, bytes, layout, mapping }: StoredDataset, report: DatasetReport | undefined): string {
  const columns =
    mapping?.problem && mapping.answers && `${mapping.problem.join(', ')} → ${mapping.answers.join(', ')}`;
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
  const train = (): void => {
    if (plan?.train?.id !== id) chooseData(dataset);
    goTo('train');
  };
  const description = howRead(dataset, report);

  return (
    <>
      <header className="inspector-header">
        <Button
          look="quiet"
          icon="left"
          label="Back to the Library"
          onClick={() => useLibrary.setState({ inspectedId: undefined })}
        />
        <div>
          <h2 className="ellipsis">{title}</h2>
          <p className="hint ellipsis" title={description}>
            {description}
          </p>
        </div>
        {holdings && <DeleteDataButton dataset={dataset} holdings={holdings} />}
        <Button look="primary" onClick={train}>
          Set up training
        </Button>
      </header>
      <div className="scrolling-cards">
        {error && <Notice tone="error">{error}</Notice>}
        {report && (
          <ChartSubject value={title}>
            <BadRows dataset={dataset} listed={report.badRows} />
            {report.notices.length > 0 && <Notice tone="info">{report.notices.join('\n')}</Notice>}
            <div className="inspector-choices">
              {dataset.hasLists && <ListQuestion dataset={dataset} summary={report.summary} />}
              <Pairing dataset={dataset} config={config} />
            </div>
            <Figures dataset={dataset} summary={report.summary} candidates={config?.num_candidates ?? 1} />
            <div className="inspector-charts">
              {config && <Prompts dataset={stored} config={config} />}
              <LabelCharts dataset={dataset} summary={report.summary} />
            </div>
          </ChartSubject>
        )}
      </div>
    </>
  );
}

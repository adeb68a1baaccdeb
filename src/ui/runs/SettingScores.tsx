/** The table of each setting's final scores, and the report that carries it elsewhere. */
import { useMemo, type ReactElement } from 'react';
import { scoresOf, type ComparedRun, type Score, type Setting } from '../../runs/report/compare.ts';
import { scoreWords, seedCount, tableNote } from '../../runs/report/score-table.ts';
import { Swatch } from '../charts/ChartCard.tsx';
import { lineStyle } from '../charts/style.ts';
import { Button } from '../controls/Button.tsx';
import { DownloadMenu } from '../controls/Menu.tsx';
import { Table } from '../controls/Table.tsx';
import { download } from '../download.ts';
import { glossOf } from '../run/metrics.ts';
import type { RunRecord } from '../state/run-record.ts';
import { studio } from '../state/studio.ts';
import { reportRunsError } from './screen.ts';

export interface ListedRun extends ComparedRun {
  readonly record: RunRecord;
}

interface SettingsProps {
  /** The first is the baseline. */
  readonly settings: readonly Setting<ListedRun>[];
}

const FILES = {
  html: ['report.html', 'text/html'],
  csv: ['report.csv', 'text/csv'],
  latex: ['report.tex', 'application/x-tex'],
} as const;

const CHOICES = [
  {
    value: 'html',
    title: 'One page, as HTML',
    text: 'The table, the charts and the configs, with a few prompts and replies.',
  },
  { value: 'csv', title: 'The table, as CSV', text: 'Every held-out metric, unrounded.' },
  { value: 'latex', title: 'The table, as LaTeX', text: 'The leading metrics, for a paper.' },
] as const;

function ReportMenu({ settings }: SettingsProps): ReactElement {
  const save = async (kind: keyof typeof FILES): Promise<void> => {
    const ids = settings.flatMap(({ runs }) => runs.map(({ record }) => record.id));
    const [name, type] = FILES[kind];
    download(name, (await studio.call((api) => api.report(ids)))[kind], type);
  };
  return (
    <DownloadMenu choices={CHOICES} onChoose={(kind) => save(kind).catch(reportRunsError)}>
      Report
    </DownloadMenu>
  );
}

function ScoreCell({ score, setting }: { readonly score: Score; readonly setting: Setting }): ReactElement {
  const { mean, interval, verdict, difference, isReal } = scoreWords(score, setting);
  return (
    <td>
      <strong>{mean}</strong> <span className="hint">{interval}</span>
      <p className="hint" data-real={isReal}>
        {verdict}
      </p>
      <p className="hint">{difference}</p>
    </td>
  );
}

interface SettingScoresProps extends SettingsProps {
  /** Those of held-out rows get a column. */
  readonly charted: readonly string[];
  /** Whether the charts draw a line for each setting. */
  readonly hasSwatches: boolean;
  /** Is given one of the setting's runs. */
  readonly onBaseline: (id: number) => void;
}

export function SettingScores({ settings, charted, hasSwatches, onBaseline }: SettingScoresProps): ReactElement {
  const scores = useMemo(() => scoresOf(settings), [settings]);
  const metrics = charted.filter((name) => scores.has(name));
  const absent =
    scores.size > 0
      ? 'Add a chart of a held-out metric, and it appears here.'
      : 'None of these runs has finished with held-out scores.';
  return (
    <section className="card setting-scores" aria-label="Final scores">
      <header className="row">
        <h2 className="grow">Final held-out scores</h2>
        <ReportMenu settings={settings} />
      </header>
      <div role="group" aria-label="The table" tabIndex={0} hidden={metrics.length === 0}>
        <Table
          label="Final held-out scores"
          texts={['Setting', 'Seeds', ...metrics.map((name) => glossOf(name).title)]}
        >
          {settings.map((setting, index) => (
            <tr key={setting.title}>
              <th scope="row">
                <span className="row">
                  {hasSwatches && <Swatch {...lineStyle(index)} />}
                  {setting.title}
                </span>
                {index === 0 && settings.length > 1 && <span className="badge">baseline</span>}
                {index > 0 && (
                  <Button look="quiet" onClick={() => onBaseline(setting.runs[0].record.id)}>
                    Make it the baseline
                  </Button>
                )}
              </th>
              <td>{seedCount(setting)}</td>
              {metrics.map((name) => (
                <ScoreCell key={name} setting={setting} score={scores.get(name)![index]} />
              ))}
            </tr>
          ))}
        </Table>
      </div>
      <p className="hint">
        {metrics.length > 0 ? tableNote(settings) : absent}{' '}
        {hasSwatches && 'In a chart, a band runs from the lowest seed to the highest.'}
      </p>
    </section>
  );
}

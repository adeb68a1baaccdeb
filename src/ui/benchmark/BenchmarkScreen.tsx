import { useState, type ReactElement } from 'react';
import type { Report } from '../../../bench/report.ts';
import { peakText, reportText, tablesOf, type ReportTable } from '../../../bench/tables.ts';
import { Button } from '../controls/Button.tsx';
import { Notice } from '../controls/Notice.tsx';
import { Table } from '../controls/Table.tsx';
import { downloadJson } from '../download.ts';
import { reportCrash } from '../state/studio.ts';
import { BenchmarkPanel } from './BenchmarkPanel.tsx';
import { useBenchmark } from './benchmark.ts';
import './benchmark.css';

function TableCard({ table: { title, summary, columns, rows } }: { readonly table: ReportTable }): ReactElement {
  return (
    <section className="card benchmark-card" aria-label={title} tabIndex={0}>
      <h3>{title}</h3>
      <p className="hint">{summary}</p>
      <Table texts={columns.slice(0, 1)} numbers={columns.slice(1)}>
        {rows.map(([label, ...cells], row) => (
          <tr key={row}>
            <th scope="row">{label}</th>
            {cells.map((cell, column) => (
              <td key={column} className="number">
                {cell}
              </td>
            ))}
          </tr>
        ))}
      </Table>
    </section>
  );
}

function Results({ report }: { readonly report: Report }): ReactElement {
  const [copied, setCopied] = useState<Report>();
  const copy = (): void =>
    void navigator.clipboard.writeText(reportText(report)).then(() => setCopied(report), reportCrash);
  const save = (): void => downloadJson('benchmark.json', report);
  return (
    <>
      <section className="row wrap band run-header" aria-label="Adapter">
        <div className="run-title">
          <h2 className="ellipsis">{report.adapter}</h2>
          <p className="ellipsis">
            {report.software && 'It runs on the CPU. '}Medians, of results that were checked first.
          </p>
        </div>
        <div className="row run-buttons">
          <Button icon={copied === report ? 'check' : 'code'} onClick={copy}>
            {copied === report ? 'Copied' : 'Copy as Markdown'}
          </Button>
          <Button icon="download" onClick={save}>
            JSON
          </Button>
        </div>
      </section>
      <div className="scrolling-cards benchmark-results" role="region" aria-label="Results" tabIndex={0}>
        {report.notes.length > 0 && <Notice tone={report.failed ? 'error' : 'info'}>{report.notes.join('\n')}</Notice>}
        {report.peakGflops && <p className="hint">{peakText(report)}</p>}
        {tablesOf(report).map((table) => (
          <TableCard key={table.title} table={table} />
        ))}
        <p className="hint">
          To pin these kernels in a config: <code>kernel_variants: {report.variants}</code>
        </p>
      </div>
    </>
  );
}

export function BenchmarkScreen(): ReactElement {
  const { report, error } = useBenchmark();
  return (
    <div className="screen screen-split">
      <div className="sidebar">
        <BenchmarkPanel />
      </div>
      <div className="workspace">
        {error && <Notice tone="error">{error}</Notice>}
        {report ? (
          <Results report={report} />
        ) : (
          <section className="empty-state">
            <h2>How fast is it on your machine?</h2>
            <p className="empty-lead">
              The studio's kernels race TensorFlow.js and jax-js on your adapter, from one matmul up to a whole training
              step. The weights are random, so no model is downloaded. Keep this tab in view, and other programs off the
              GPU.
            </p>
          </section>
        )}
      </div>
    </div>
  );
}

import { useState, type ReactElement } from 'react';
import { isTableRun } from '../../methods/verifiable-rl/studio/config.ts';
import { Notice } from '../controls/Notice.tsx';
import type { RunRecord } from '../state/run-record.ts';
import { Diagnosis } from './Diagnosis.tsx';

export function RunNotices({ run }: { readonly run: RunRecord }): ReactElement {
  const [dismissed, setDismissed] = useState(0);
  const notices = run.notices.slice(dismissed);
  return (
    <>
      {run.error && (
        <Notice tone="error">
          <strong>The run failed.</strong> {run.error}
        </Notice>
      )}
      {notices.length > 0 && (
        <Notice tone="info" onDismiss={() => setDismissed(run.notices.length)}>
          {notices.join('\n')}
        </Notice>
      )}
      {!isTableRun(run.info.config) && <Diagnosis key={run.id} run={run} />}
    </>
  );
}

import type { ReactElement } from 'react';
import { Button } from '../../controls/Button.tsx';
import type { RunRecord } from '../../state/run-record.ts';
import { resumeRun } from '../../state/run.ts';
import { reportCrash } from '../../state/studio.ts';
import { rollBack } from './editing.ts';

/** The answers to a run that waits after a revision. */
export function Review({ run }: { readonly run: RunRecord }): ReactElement {
  const show = (): void => document.querySelector('.bank-header')?.scrollIntoView({ block: 'center' });
  return (
    <div className="hold-buttons">
      <Button look="primary" icon="check" onClick={resumeRun}>
        Approve
      </Button>
      <Button onClick={() => void rollBack(run).then(resumeRun, reportCrash)}>Roll back</Button>
      <Button look="quiet" onClick={show}>
        Read or edit it
      </Button>
    </div>
  );
}

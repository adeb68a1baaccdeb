import { useId, useState, type ReactElement } from 'react';
import { messageOf } from '../../../base/errors.ts';
import type { Principle } from '../../../methods/evo-pi/principles.ts';
import { Button } from '../../controls/Button.tsx';
import { Select } from '../../controls/Fields.tsx';
import { Notice } from '../../controls/Notice.tsx';
import { downloadJson } from '../../download.ts';
import { isActive, type RunRecord } from '../../state/run-record.ts';
import { resumeRun, useRun } from '../../state/run.ts';
import { reportCrash } from '../../state/studio.ts';
import { BankDialog } from './BankDialog.tsx';
import { beginWithBanks } from './Fields.tsx';
import { Timeline } from './Timeline.tsx';
import { editBank, editedSince, principlesOf, rollBack, type Version } from './banks.ts';

interface BankCardProps {
  readonly run: RunRecord;
  /** Of the bank in view. There is at least one. */
  readonly versions: readonly Version[];
  readonly modalities: readonly string[];
  readonly onChoose: (modality: string) => void;
}

export function BankCard({ run, versions, modalities, onChoose }: BankCardProps): ReactElement {
  const titleId = useId();
  const [isEditing, setEditing] = useState(false);
  const [outcome, setOutcome] = useState<{ readonly tone: 'info' | 'error'; readonly text: string }>();
  const isSteerable = useRun((state) => state.run?.id === run.id) && isActive(run);
  const { bank } = versions[versions.length - 1];
  const reported = principlesOf(run.rounds.at(-1));
  const file = reported && { ...reported, banks: reported.banks.map((each) => editedSince(run, each) ?? each) };
  const edited = editedSince(run, bank);
  const options = modalities.map((modality) => [modality, modality] as const);

  const change = (principles: readonly Principle[]): Promise<void> => editBank(bank.modality, principles);
  const restore = (version: Version): void =>
    void change(version.bank.principles).catch((error: unknown) =>
      setOutcome({ tone: 'error', text: messageOf(error) }),
    );
  const save = (): void => downloadJson('principles.json', file);
  const reuse = (): void => {
    beginWithBanks(file).catch(reportCrash);
    setOutcome({ tone: 'info', text: 'The Train form now begins with these banks.' });
  };

  return (
    <section className="chart-card chart-card-wide text-card" aria-labelledby={titleId}>
      <header className="row wrap bank-header">
        <h3 id={titleId}>Principles</h3>
        <Select aria-label="Modality" value={bank.modality} options={options} onChange={onChoose} />
        {isSteerable && (
          <Button look="quiet" icon="edit" onClick={() => setEditing(true)}>
            Edit
          </Button>
        )}
        <Button look="quiet" icon="fork" onClick={reuse}>
          Use in a new run
        </Button>
        <Button look="quiet" icon="download" onClick={save}>
          principles.json
        </Button>
      </header>
      {outcome && (
        <Notice tone={outcome.tone} onDismiss={() => setOutcome(undefined)}>
          {outcome.text}
        </Notice>
      )}
      <div className="bank-columns">
        <div>
          <ol className="bank" aria-label="Principles in force">
            {(edited ?? bank).principles.map(({ id, text }) => (
              <li key={id}>
                <span className="hint">{id}</span> {text}
              </li>
            ))}
          </ol>
          {edited && <p className="hint">Your change holds from the next batch.</p>}
        </div>
        <Timeline versions={versions} onRestore={isSteerable ? restore : undefined} />
      </div>
      {isEditing && (
        <BankDialog
          bank={edited ?? bank}
          most={run.info.config.evo_max_principles}
          onSave={change}
          onClose={() => setEditing(false)}
        />
      )}
    </section>
  );
}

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

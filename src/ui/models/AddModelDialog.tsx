import { useState, type ReactElement } from 'react';
import { Button } from '../controls/Button.tsx';
import { Dialog } from '../controls/Dialog.tsx';
import { Notice } from '../controls/Notice.tsx';
import { ProgressBar } from '../controls/Progress.tsx';
import { formatPercent } from '../format.ts';
import { openInPlayground } from '../playground/open.ts';
import type { Adding, AddingStage } from '../state/models.ts';
import { goTo } from '../state/screen.ts';
import { ModelChooser } from './ModelChooser.tsx';
import { setUpTraining } from './receive.ts';

type At<Kind extends AddingStage['kind']> = Omit<Adding, 'stage'> & {
  readonly stage: Extract<AddingStage, { kind: Kind }>;
};

function BaseQuestion({ folder, stage: { declared, suggested, fault }, answer }: At<'needs-base'>): ReactElement {
  const [base, setBase] = useState(suggested);
  const action = { text: 'Add the adapter', disabled: base.trim() === '', onClick: () => answer(base) };
  return (
    <Dialog title={`Choose the base model of ${folder}`} onClose={() => answer()} action={action}>
      <div className="stack">
        <p>
          An adapter works only with the model that it was trained on.{' '}
          {declared === '' ? 'This one does not name it.' : `This one names ${declared}`}
          {declared !== '' && (fault ? '.' : ', which is not in this browser.')}
        </p>
        {fault && <Notice tone="error">{fault}</Notice>}
        <ModelChooser label="Base model" value={base} onChange={setBase} />
        <p className="hint">A model on the Hub is downloaded when the adapter is first used.</p>
      </div>
    </Dialog>
  );
}

function Added({ folder, stage: { name, base, wasThere }, answer }: At<'added'>): ReactElement {
  const train = (): void => {
    answer();
    void setUpTraining(name);
    goTo('train');
  };
  const ask = (): void => {
    answer();
    openInPlayground(name);
  };
  const buttons = (
    <>
      <Button onClick={() => answer()}>Close</Button>
      <Button onClick={train}>{base === undefined ? 'Train it' : 'Train it further'}</Button>
      <Button look="primary" onClick={ask}>
        Open in Playground
      </Button>
    </>
  );
  return (
    <Dialog title={wasThere ? `${name} is already here` : `Added ${name}`} onClose={() => answer()} buttons={buttons}>
      <p>
        {base === undefined ? 'This model' : `This adapter of ${base}`} is kept in this browser, and is on offer
        wherever you choose a model.{name !== folder && ` The name ${folder} could not be used.`}
      </p>
    </Dialog>
  );
}

export function AddModelDialog({ folder, stage, answer }: Adding): ReactElement {
  if (stage.kind === 'needs-base') return <BaseQuestion folder={folder} stage={stage} answer={answer} />;
  if (stage.kind === 'added') return <Added folder={folder} stage={stage} answer={answer} />;
  const close = (): void => answer();
  if (stage.kind === 'failed') {
    return (
      <Dialog title={`${folder} was not added`} onClose={close}>
        <Notice tone="error">{stage.error}</Notice>
      </Dialog>
    );
  }
  const { fraction } = stage;
  return (
    <Dialog title={`Adding ${folder}`} onClose={close} closeLabel="Cancel">
      <div className="stack">
        <p>{fraction === undefined ? 'Checking its files' : `Copying into this browser: ${formatPercent(fraction)}`}</p>
        <ProgressBar label={`Adding ${folder}`} fraction={fraction} />
      </div>
    </Dialog>
  );
}

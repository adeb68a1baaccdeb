/** They set a checkpoint beside its base model, on the Evaluate screen or in a file. */
import { useState, type ReactElement } from 'react';
import { messageOf } from '../../base/errors.ts';
import { Button, type ButtonProps } from '../controls/Button.tsx';
import { Dialog } from '../controls/Dialog.tsx';
import { Notice } from '../controls/Notice.tsx';

interface CheckpointProps extends ButtonProps {
  readonly model: string;
}

type Act = 'evaluateCheckpoint' | 'downloadCheckpointConfig';

function ActionButton({ model, act, ...button }: CheckpointProps & { readonly act: Act }): ReactElement {
  const [error, setError] = useState<string>();
  const onClick = (): void => {
    import('./form.ts').then((actions) => actions[act](model)).catch((cause) => setError(messageOf(cause)));
  };
  const dismiss = (): void => setError(undefined);
  return (
    <>
      <Button {...button} onClick={onClick} />
      {error && (
        <Dialog title="No eval config" onClose={dismiss}>
          <Notice tone="error">{error}</Notice>
        </Dialog>
      )}
    </>
  );
}

export function EvaluateButton(props: CheckpointProps): ReactElement {
  return (
    <ActionButton {...props} act="evaluateCheckpoint" icon="chart">
      Evaluate
    </ActionButton>
  );
}

export function EvalConfigButton(props: CheckpointProps): ReactElement {
  return (
    <ActionButton {...props} act="downloadCheckpointConfig" icon="download" label="Download eval config">
      Eval config
    </ActionButton>
  );
}

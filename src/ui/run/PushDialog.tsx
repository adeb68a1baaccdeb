import { proxy } from 'comlink';
import { useEffect, useId, useState, type ReactElement } from 'react';
import { messageOf } from '../../base/errors.ts';
import { isHubId, PUBLIC_HUB } from '../../base/hub.ts';
import type { Pushed } from '../../runs/export/push.ts';
import type { Activity } from '../../workers/protocol.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { Check, Choice, Fold, TextBox } from '../controls/Fields.tsx';
import { Notice } from '../controls/Notice.tsx';
import { ActivityBar } from '../controls/Progress.tsx';
import { HubAddress } from '../data/HubFields.tsx';
import { formatCount } from '../format.ts';
import { origins, useSettings } from '../state/settings.ts';
import { studio } from '../state/studio.ts';

export const PUSH_TITLE = 'Upload to the Hub';

interface PushDialogProps {
  readonly id: number;
  readonly checkpoint: { readonly model: string; readonly step: number };
  /** Titles by format. A GGUF's is followed by a space and its dtype. */
  readonly formats: Readonly<Record<string, string>>;
  readonly onClose: () => void;
}

function stop(): void {
  void studio.call((api) => api.cancelRunTransfer('upload'));
}

/** The token lives in this component's state, and goes with it. */
export function PushDialog({ id, checkpoint: latest, formats, onClose }: PushDialogProps): ReactElement {
  // A run that is training goes on saving others.
  const [checkpoint] = useState(latest);
  const formId = useId();
  const endpoint = useSettings((state) => state.hubEndpoint.trim());
  const [fields, setFields] = useState({ repo: '', token: '', choice: Object.keys(formats)[0], isPublic: false });
  const [activity, setActivity] = useState<Activity>();
  const [outcome, setOutcome] = useState<{ pushed?: Pushed; error?: string }>({});
  const { repo, token, choice, isPublic } = fields;
  const change = (changes: Partial<typeof fields>): void => setFields({ ...fields, ...changes });
  useEffect(() => stop, []);

  async function upload(): Promise<void> {
    const [format, dtype] = choice.split(' ');
    const request = { id, model: checkpoint.model, format, dtype, repo: repo.trim(), token, isPublic, ...origins() };
    // Progress comes by another port, and may arrive late.
    const onProgress = proxy((next: Activity) => setActivity((now) => now && next));
    setOutcome({});
    setActivity({ label: 'preparing the files' });
    try {
      setOutcome({ pushed: await studio.call((api) => api.pushCheckpoint(request, onProgress)) });
    } catch (error) {
      setOutcome({ error: messageOf(error) });
    }
    setActivity(undefined);
  }

  const { pushed, error } = outcome;
  if (pushed) {
    return (
      <Dialog key="done" title={PUSH_TITLE} onClose={onClose}>
        <p>
          It is in the {pushed.isPublic ? 'public' : 'private'} repository{' '}
          <a className="link" href={pushed.url} target="_blank" rel="noreferrer">
            {repo.trim()}
          </a>
          .
        </p>
      </Dialog>
    );
  }
  const disabled = !!activity || !isHubId(repo.trim()) || token.trim() === '';
  return (
    <Dialog
      title={PUSH_TITLE}
      keepOpen={!!activity}
      action={{ text: 'Upload', type: 'submit', form: formId, disabled }}
      onClose={onClose}
    >
      <form
        id={formId}
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          void upload();
        }}
      >
        <p>
          The weights of step {formatCount(checkpoint.step)}, the model card and the run's config go to{' '}
          {endpoint || PUBLIC_HUB}. That includes your system prompt, your labels and the code of your rewards, tools
          and environment, and no row of your data.
        </p>
        <div className="field-grid">
          <TextBox
            label="Repository"
            placeholder="owner/name"
            spellCheck={false}
            value={repo}
            onChange={(text) => change({ repo: text })}
          />
          <Choice label="Format" value={choice} options={formats} onChange={(next) => change({ choice: next })} />
        </div>
        <TextBox
          label="Token that may write"
          hint="Used for this upload, and stored nowhere."
          type="password"
          autoComplete="off"
          value={token}
          onChange={(text) => change({ token: text })}
        />
        <Check checked={isPublic} onChange={(checked) => change({ isPublic: checked })}>
          Public: anyone may download it
        </Check>
        <Fold title="Another Hub" edited={endpoint !== ''}>
          <HubAddress />
        </Fold>
        <ActivityBar name="Uploading" activity={activity} stopLabel="Stop the upload" onStop={stop} />
        {error && <Notice tone="error">{error}</Notice>}
      </form>
    </Dialog>
  );
}

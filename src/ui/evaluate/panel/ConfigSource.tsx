import { useState, type ReactElement } from 'react';
import { messageOf } from '../../../base/errors.ts';
import { evalJsonText } from '../../../eval/eval-json.ts';
import type { EvalDraft } from '../../../workers/evaluations/protocol.ts';
import { Button, FileButton } from '../../controls/Button.tsx';
import { Dialog } from '../../controls/Dialog.tsx';
import { Choice, Options } from '../../controls/Fields.tsx';
import { Notice } from '../../controls/Notice.tsx';
import { counted } from '../../format.ts';
import { downloadDraft, openExample, readEvalConfig, receiveEvalConfig, setEvalDraft } from '../form.ts';

/** The files in public/examples. */
const EXAMPLES = {
  'one-or-three.json': 'Three answers at once, or one three times',
  'before-and-after.json': 'The starter, before and after training',
  'judged.json': 'The starter, marked by a judge',
};

function JsonDialog({ draft, onClose }: { readonly draft: EvalDraft; readonly onClose: () => void }): ReactElement {
  const original = evalJsonText(draft.json);
  const [text, setText] = useState(original);
  const [error, setError] = useState<string>();
  const apply = (): void => {
    readEvalConfig(new File([text], draft.name))
      .then(setEvalDraft)
      .then(onClose, (cause: unknown) => setError(messageOf(cause)));
  };
  const action = { text: 'Apply', onClick: apply };
  return (
    <Dialog title={draft.name} wide keepOpen={text !== original} action={action} onClose={onClose}>
      <textarea
        className="code eval-json"
        aria-label="Eval config as JSON"
        spellCheck={false}
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
      {error && <Notice tone="error">{error}</Notice>}
    </Dialog>
  );
}

interface ConfigSourceProps {
  readonly draft: EvalDraft | undefined;
  readonly notices: readonly string[];
}

/** Where the config comes from, and its whole text. */
export function ConfigSource({ draft, notices }: ConfigSourceProps): ReactElement {
  const [editing, setEditing] = useState(false);
  return (
    <section className="form-section" aria-label="Config">
      <Choice label="Eval config" value="" onChange={(name) => void openExample(name)}>
        <option value="" disabled>
          {draft?.name ?? 'Choose an example'}
        </option>
        <optgroup label="Examples">
          <Options of={EXAMPLES} />
        </optgroup>
      </Choice>
      <div className="eval-source">
        <FileButton picks={['.json']} onPick={([file]) => void receiveEvalConfig(file)}>
          Open<span className="visually-hidden"> an eval config</span>
        </FileButton>
        <Button icon="code" disabled={!draft} onClick={() => setEditing(true)}>
          Edit<span className="visually-hidden"> as JSON</span>
        </Button>
        <Button icon="download" disabled={!draft} onClick={() => draft && downloadDraft(draft)}>
          Save<span className="visually-hidden"> as JSON</span>
        </Button>
      </div>
      {notices.length > 0 && (
        <Notice tone="info">
          <details>
            <summary className="link">{counted(notices.length, 'note')} on this config</summary>
            {notices.join('\n')}
          </details>
        </Notice>
      )}
      {editing && draft && <JsonDialog draft={draft} onClose={() => setEditing(false)} />}
    </section>
  );
}

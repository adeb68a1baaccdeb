import { lazy, Suspense, useState, type ReactElement } from 'react';
import { Button } from '../controls/Button.tsx';
import { Fold, TextBox } from '../controls/Fields.tsx';
import { panelOf } from '../methods/panels.ts';
import { setField, useDraft, useEdited, useTyped } from '../state/draft.ts';

const TemplateFields = lazy(async () => ({ default: (await import('./TemplateFields.tsx')).TemplateFields }));
const PreviewDialog = lazy(async () => ({ default: (await import('./PreviewDialog.tsx')).PreviewDialog }));

export function PreviewButton(): ReactElement {
  const [isOpen, setOpen] = useState(false);
  const config = useDraft(({ resolved }) => resolved?.config);
  return (
    <>
      <Button look="quiet" icon="chat" disabled={!config} onClick={() => setOpen(true)}>
        Preview the prompt
      </Button>
      <Suspense>{isOpen && config && <PreviewDialog config={config} onClose={() => setOpen(false)} />}</Suspense>
    </>
  );
}

export function PromptFold(): ReactElement {
  const typed = useTyped('system_prompt');
  const inForce = useDraft((state) => state.resolved?.prompt ?? '');
  const hasCandidates = useDraft(({ resolved }) => panelOf(resolved?.config).hasCandidates);
  return (
    <Fold title="System prompt" edited={typed !== undefined}>
      <TextBox
        label="The prompt in force"
        hint={`${hasCandidates ? '{K} stands for the number of answers. ' : ''}A blank prompt sends none. Checkpoints keep theirs.`}
        rows={inForce.length > 200 ? 10 : 4}
        value={typed ?? inForce}
        onChange={(text) => setField('system_prompt', text)}
      />
      <Button disabled={typed === undefined} onClick={() => setField('system_prompt', undefined)}>
        Undo my edits
      </Button>
    </Fold>
  );
}

export function TemplateFold(): ReactElement {
  const config = useDraft(({ resolved }) => resolved?.config);
  const edited = useEdited((key) => /chat_template|^stop$/.test(key));
  return (
    <Fold title="Template and stop strings" edited={edited} waits>
      <Suspense>{config && <TemplateFields config={config} />}</Suspense>
    </Fold>
  );
}

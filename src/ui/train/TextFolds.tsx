import type { ReactElement } from 'react';
import { Button } from '../controls/Button.tsx';
import { Fold, TextBox } from '../controls/Fields.tsx';
import { setField, setYaml, useDraft } from '../state/draft.ts';

export function PromptFold(): ReactElement {
  const typed = useDraft((state) => state.draft.fields.system_prompt);
  const inForce = useDraft((state) => state.resolved?.prompt ?? '');
  return (
    <Fold title="System prompt" edited={typed !== undefined}>
      <TextBox
        label="The prompt in force"
        hint="{K} stands for the number of answers. A blank prompt sends none. Checkpoints keep theirs."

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

export function YamlFold(): ReactElement {
  const yaml = useDraft((state) => state.draft.yaml);
  const notices = useDraft((state) => state.resolved?.notices);
  const file = useDraft((state) => state.draft.base?.name);
  return (
    <Fold title="Any other key" edited={yaml.trim() !== ''}>
      <TextBox
        label="YAML settings"
        hint="TRL's key names. They override the preset or file; fields that you edit override them."

        className="code"
        rows={6}
        wrap="off"
        spellCheck={false}
        value={yaml}
        placeholder={'loss_type: dr_grpo\nlora_r: 32'}
        onChange={setYaml}
      />
      {/* The file's own are in its report. */}
      {notices
        ?.filter((notice) => !notice.startsWith(`${file}:`))
        .map((notice) => (
          <p key={notice} className="hint">
            {notice}
          </p>
        ))}
    </Fold>
  );
}

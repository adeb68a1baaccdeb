import type { ReactElement } from 'react';
import { Fold, TextBox } from '../controls/Fields.tsx';
import { setYaml, useDraft } from '../state/draft.ts';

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

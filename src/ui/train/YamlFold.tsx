import type { ReactElement } from 'react';
import { Fold, TextBox } from '../controls/Fields.tsx';
import { setField, useDraft, useTyped } from '../state/draft.ts';

export function YamlFold(): ReactElement {
  const yaml = useTyped('yaml') ?? '';
  const notices = useDraft((state) => state.resolved?.notices);
  const file = useDraft((state) => state.draft.base?.name);
  return (
    <Fold title="Any other key" edited={/^\s*[^#\s]/m.test(yaml)}>
      <TextBox
        label="YAML settings"
        hint="TRL's key names. If you set one elsewhere later, its line becomes a comment."
        className="code"
        rows={6}
        wrap="off"
        spellCheck={false}
        value={yaml}
        placeholder={'loss_type: dr_grpo\nlora_r: 32'}
        onChange={(text) => setField('yaml', text)}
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

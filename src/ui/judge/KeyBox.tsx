import type { ReactElement } from 'react';
import { Field } from '../controls/Field.tsx';
import { useJudgeKeys } from './keys.ts';

export function KeyBox({
  address,
  label = 'Its API key',
}: {
  readonly address: string;
  readonly label?: string;
}): ReactElement {
  const keys = useJudgeKeys((state) => state.keys);
  return (
    <Field label={label} hint="If it needs one. It is forgotten when this page is left.">
      {(attributes) => (
        <input
          {...attributes}
          type="password"
          autoComplete="off"
          value={keys[address] ?? ''}
          onChange={({ target }) => useJudgeKeys.setState({ keys: { ...keys, [address]: target.value.trim() } })}
        />
      )}
    </Field>
  );
}

import type { ReactElement } from 'react';
import type { TrainConfig } from '../../methods/registry.ts';
import { Field } from '../controls/Field.tsx';
import { setValues, useDraft } from '../state/draft.ts';

type ChoiceKey = 'rlpr_format_mode' | 'rlpr_aggregation' | 'rosa_objective' | 'evo_mode';

interface ChoiceProps<Key extends ChoiceKey> {
  readonly name: Key;
  readonly label: string;
  readonly options: Readonly<Record<TrainConfig[Key], string>>;
}

export function KeyChoice<Key extends ChoiceKey>({ name, label, options }: ChoiceProps<Key>): ReactElement {
  const value = useDraft(({ resolved }) => resolved?.config[name]);
  return (
    <Field label={label}>
      {(attributes) => (
        <select
          {...attributes}
          title={name}
          value={value}
          onChange={({ target }) => setValues({ [name]: target.value })}
        >
          {Object.entries<string>(options).map(([option, text]) => (
            <option key={option} value={option}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

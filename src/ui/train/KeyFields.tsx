/** Controls that each set one key of the form's config. */
import type { ReactElement } from 'react';
import type { TrainConfig } from '../../methods/registry.ts';
import type { FlagField, FormField, ListField, NumberField, TextField } from '../../workers/config/protocol.ts';
import { Check, Choice, TextBox, type TextBoxProps } from '../controls/Fields.tsx';
import { editOf, setField, setValues, useDraft, useTextField, useTyped } from '../state/draft.ts';

export type Spec = readonly [field: NumberField, label: string, meaning: string];

function NumberInput({ spec: [field, label, meaning] }: { readonly spec: Spec }): ReactElement {
  const typed = useTyped(field);
  const value = useDraft(({ resolved }) =>
    field === 'cases_per_step'
      ? resolved?.promptsPerStep
      : resolved?.config[field === 'rollouts_per_prompt' ? 'num_generations' : field],
  );
  const resolved = String(value ?? '');
  return (
    <TextBox
      label={label}
      title={meaning}
      inputMode="decimal"
      autoComplete="off"
      data-edited={Boolean(typed)}
      value={typed ?? resolved}
      placeholder={resolved || 'Default'}
      onChange={(text) => setField(field, text)}
      onBlur={() => typed?.trim() === '' && setField(field, undefined)}
    />
  );
}

export function NumberGrid({ specs }: { readonly specs: readonly Spec[] }): ReactElement {
  return (
    <div className="field-grid">
      {specs.map((spec) => (
        <NumberInput key={spec[0]} spec={spec} />
      ))}
    </div>
  );
}

export function Flag({ field, label }: { readonly field: FlagField; readonly label: string }): ReactElement {
  const on = useDraft(({ draft, resolved }) => (editOf(draft, field)?.value ?? resolved?.config[field]) === true);
  return (
    <Check title={field} checked={on} onChange={(checked) => setValues({ [field]: checked })}>
      {label}
    </Check>
  );
}

interface ChoiceProps<Key extends TextField> {
  readonly name: Key;
  readonly label: string;
  readonly options: Readonly<Record<NonNullable<TrainConfig[Key]>, string>>;
}

export function KeyChoice<Key extends TextField>({ name, label, options }: ChoiceProps<Key>): ReactElement {
  const value = useTextField(name);
  return (
    <Choice
      label={label}
      title={name}
      value={value}
      options={options}
      onChange={(chosen) => setValues({ [name]: chosen })}
    />
  );
}

type KeyTextProps = Omit<TextBoxProps, 'value' | 'onChange'> & { readonly field: TextField | ListField };

export function KeyText({ field, ...box }: KeyTextProps): ReactElement {
  const value = useTextField(field);
  return <TextBox {...box} title={field} autoComplete="off" value={value} onChange={(text) => setField(field, text)} />;
}

interface KeyCodeProps extends Omit<KeyTextProps, 'field'> {
  readonly field: FormField;
  /** The config's value as text, which shows until something is typed. */
  readonly resolved: string | null;
}

export function KeyCode({ field, resolved, ...box }: KeyCodeProps): ReactElement {
  const typed = useTyped(field);
  return (
    <TextBox
      className="code"
      rows={2}
      spellCheck={false}
      {...box}
      title={field}
      value={typed ?? resolved ?? ''}
      onChange={(text) => setField(field, text)}
    />
  );
}

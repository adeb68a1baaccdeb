import { useState, type ReactElement } from 'react';
import { withKeys, type EvalJson } from '../../../eval/eval-json.ts';
import { Field } from '../../controls/Field.tsx';
import { editJson, textOf } from '../form.ts';

interface KeyFieldProps {
  readonly json: EvalJson;
  /** Of the config's object that has the key. */
  readonly index: number;
  readonly name: string;
  readonly label: string;
  /** What holds while the box is blank. */
  readonly unsaid?: string;
  readonly isText?: boolean;
}

/** One key of the config. Text that is no number goes in as it is, so that the review can name the fault. */
export function KeyField({ json, index, name, label, unsaid, isText }: KeyFieldProps): ReactElement {
  // "0." must stay as it was typed, though the config has 0.
  const [typing, setTyping] = useState<string>();
  const type = (text: string): void => {
    const isNumber = !isText && Number.isFinite(Number(text));
    const value = text.trim() === '' ? undefined : isNumber ? Number(text) : text;
    setTyping(text);
    editJson((latest) => withKeys(latest, index, { [name]: value }));
  };
  return (
    <Field label={label}>
      {(attributes) => (
        <input
          {...attributes}
          inputMode={isText ? 'text' : 'decimal'}
          title={name}
          placeholder={unsaid}
          value={typing ?? textOf(json[index][name])}
          onChange={({ target }) => type(target.value)}
          onBlur={() => setTyping(undefined)}
        />
      )}
    </Field>
  );
}

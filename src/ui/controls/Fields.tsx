/** What forms are made of. */
import {
  useId,
  type ComponentProps,
  type InputHTMLAttributes,
  type ReactElement,
  type ReactNode,
  type TextareaHTMLAttributes,
} from 'react';

interface FieldProps {
  readonly label: string;
  readonly hint?: ReactNode;
  /** Makes the control, with the attributes that tie it to the label and the hint. */
  readonly children: (attributes: { id: string; 'aria-describedby'?: string }) => ReactNode;
}

export function Field({ label, hint, children }: FieldProps): ReactElement {
  const id = useId();
  const hintId = hint ? `${id}-hint` : undefined;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, 'aria-describedby': hintId })}
      {hint && (
        <p className="hint" id={hintId}>
          {hint}
        </p>
      )}
    </div>
  );
}

/** By value. A list keeps its order even where the values are numbers. */
type OptionList = Readonly<Record<string, string>> | (readonly [value: string, text: string])[];

export function Options({ of }: { readonly of: OptionList }): ReactElement[] {
  return (Array.isArray(of) ? of : Object.entries(of)).map(([value, text]) => (
    <option key={value} value={value}>
      {text}
    </option>
  ));
}

interface ControlProps {
  readonly label: string;
  readonly hint?: ReactNode;
  readonly title?: string;
  readonly value: string | number | undefined;
  readonly onChange: (value: string) => void;
}

/** A labelled select. Its children follow its options. */
export function Choice(
  props: ControlProps & { readonly options?: OptionList; readonly children?: ReactNode },
): ReactElement {
  const { label, hint, options = [], onChange, children, ...rest } = props;
  return (
    <Field label={label} hint={hint}>
      {(attributes) => (
        <select {...attributes} {...rest} onChange={({ target }) => onChange(target.value)}>
          <Options of={options} />
          {children}
        </select>
      )}
    </Field>
  );
}

export type TextBoxProps = ControlProps &
  Omit<InputHTMLAttributes<HTMLElement> & TextareaHTMLAttributes<HTMLElement>, keyof ControlProps>;

/** A labelled input or, with `rows`, a text area. */
export function TextBox({ label, hint, onChange, ...rest }: TextBoxProps): ReactElement {
  const Box = rest.rows ? 'textarea' : 'input';
  return (
    <Field label={label} hint={hint}>
      {(attributes) => <Box {...attributes} {...rest} onChange={({ target }) => onChange(target.value)} />}
    </Field>
  );
}

interface CheckProps extends Omit<ComponentProps<'label'>, 'onChange'> {
  readonly checked: boolean;
  readonly onChange: (checked: boolean) => void;
}

export function Check({ checked, onChange, children, ...rest }: CheckProps): ReactElement {
  return (
    <label className="check" {...rest}>
      <input type="checkbox" checked={checked} onChange={({ target }) => onChange(target.checked)} />
      {children}
    </label>
  );
}

interface SegmentsProps<Value extends string> {
  readonly label: string;
  readonly value: Value;
  readonly options: readonly { readonly value: Value; readonly label: string; readonly icon?: ReactNode }[];
  readonly onChange: (value: Value) => void;
}

/** Radio buttons in a row. */
export function Segments<Value extends string>({
  label,
  value,
  options,
  onChange,
}: SegmentsProps<Value>): ReactElement {
  const name = useId();
  return (
    <div className="segments" role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option.value} title={option.icon ? option.label : undefined}>
          <input
            type="radio"
            name={name}
            aria-label={option.label}
            checked={option.value === value}
            onChange={() => onChange(option.value)}
          />
          {option.icon ?? option.label}
        </label>
      ))}
    </div>
  );
}

interface FoldProps {
  readonly title: string;
  /** Says so on the outside, so that a setting cannot act unseen. */
  readonly edited: boolean;
  readonly children: ReactNode;
}

export function Fold({ title, edited, children }: FoldProps): ReactElement {
  return (
    <details className="fold">
      <summary>
        <span>{title}</span>
        {edited && <span className="badge">edited</span>}
      </summary>
      <div className="stack fold-body">{children}</div>
    </details>
  );
}

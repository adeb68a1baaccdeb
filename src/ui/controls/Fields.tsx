/** What forms are made of. */
import { useId, useState, type AllHTMLAttributes, type ComponentProps, type ReactElement, type ReactNode } from 'react';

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

interface SelectProps extends Omit<ComponentProps<'select'>, 'onChange'> {
  readonly options?: OptionList;
  readonly onChange: (value: string) => void;
}

/** Its children follow its options. */
export function Select({ options = [], onChange, children, ...rest }: SelectProps): ReactElement {
  return (
    <select {...rest} onChange={({ target }) => onChange(target.value)}>
      <Options of={options} />
      {children}
    </select>
  );
}

interface ControlProps extends Omit<FieldProps, 'children'> {
  readonly value: string | number | undefined;
  readonly onChange: (value: string) => void;
}

export function Choice({ label, hint, ...select }: ControlProps & SelectProps): ReactElement {
  return (
    <Field label={label} hint={hint}>
      {(attributes) => <Select {...attributes} {...select} />}
    </Field>
  );
}

export type TextBoxProps = ControlProps & Omit<AllHTMLAttributes<HTMLElement>, keyof ControlProps>;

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

export function Check({ checked, onChange, children, className = '', ...rest }: CheckProps): ReactElement {
  return (
    <label className={`row check ${className}`} {...rest}>
      <input type="checkbox" checked={checked} onChange={({ target }) => onChange(target.checked)} />
      {children}
    </label>
  );
}

interface SegmentsProps<Value extends string> {
  readonly label: string;
  readonly value: Value;
  /** Labels by value. */
  readonly options: Readonly<Record<Value, string>>;
  /** Shown in place of the labels. */
  readonly iconOf?: (value: Value) => ReactNode;
  readonly className?: string;
  readonly onChange: (value: Value) => void;
}

/** Radio buttons in a row. */
export function Segments<Value extends string>(props: SegmentsProps<Value>): ReactElement {
  const { label, value, options, iconOf, className = '', onChange } = props;
  const name = useId();
  return (
    <div className={`segments ${className}`} role="radiogroup" aria-label={label}>
      {(Object.keys(options) as Value[]).map((option) => (
        <label key={option} title={iconOf && options[option]}>
          <input
            type="radio"
            name={name}
            aria-label={options[option]}
            checked={option === value}
            onChange={() => onChange(option)}
          />
          {iconOf?.(option) ?? options[option]}
        </label>
      ))}
    </div>
  );
}

interface FoldProps {
  readonly title: string;
  /** Says so on the outside, so that a setting cannot act unseen. */
  readonly edited: boolean;
  /** Mounts its children only while it is open, so that lazy ones are not fetched before. */
  readonly waits?: boolean;
  readonly children: ReactNode;
}

export function Fold({ title, edited, waits, children }: FoldProps): ReactElement {
  const [isOpen, setOpen] = useState(false);
  return (
    <details className="fold" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary className="row">
        <span>{title}</span>
        {edited && <span className="badge">edited</span>}
      </summary>
      <div className="stack fold-body">{(isOpen || !waits) && children}</div>
    </details>
  );
}

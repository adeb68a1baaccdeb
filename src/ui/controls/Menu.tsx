import { useId, type ReactElement, type ReactNode } from 'react';
import { Button, type ButtonProps } from './Button.tsx';

interface MenuProps<Value extends string> extends ButtonProps {
  readonly choices: readonly { readonly value: Value; readonly title: string; readonly text: string }[];
  readonly onChoose: (value: Value) => unknown;
  readonly footnote?: ReactNode;
}

/** A button that opens a list of things to download. */
export function DownloadMenu<Value extends string>(props: MenuProps<Value>): ReactElement {
  const { choices, onChoose, footnote, ...button } = props;
  const id = useId();
  const closing = { type: 'button', popoverTarget: id, popoverTargetAction: 'hide' } as const;
  return (
    <>
      <Button icon="download" popoverTarget={id} {...button} />
      <div id={id} popover="auto" className="menu">
        {choices.map(({ value, title, text }) => (
          <button key={value} {...closing} onClick={() => onChoose(value)}>
            <strong>{title}</strong>
            <span>{text}</span>
          </button>
        ))}
        {footnote && <p className="hint">{footnote}</p>}
      </div>
    </>
  );
}

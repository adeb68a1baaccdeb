import { useRef, type ComponentProps, type ReactElement } from 'react';
import { Icon, type IconName } from './Icon.tsx';

export interface ButtonProps extends ComponentProps<'button'> {
  /** By default, quiet if it shows only its icon. */
  readonly look?: 'primary' | 'plain' | 'quiet';
  readonly icon?: IconName;
  /** The name and tooltip of a button that shows only its icon. */
  readonly label?: string;
}

/** A disabled one keeps the keyboard's focus, which a natively disabled button would drop. */
export function Button({ look, icon, label, disabled, onClick, children, ...rest }: ButtonProps): ReactElement {
  return (
    <button
      type="button"
      className={`button button-${look ?? (children ? 'plain' : 'quiet')}${children ? '' : ' button-square'}`}
      aria-label={label}
      title={label}
      aria-disabled={disabled}
      onClick={disabled ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

interface StartButtonProps extends Pick<ButtonProps, 'onClick' | 'children'> {
  /** Why it cannot be pressed. The first that is text is its tooltip. */
  readonly obstacles: readonly unknown[];
}

export function StartButton({ obstacles, ...button }: StartButtonProps): ReactElement {
  const obstacle = obstacles.find((each) => typeof each === 'string');
  return <Button look="primary" icon="play" disabled={obstacle !== undefined} title={obstacle} {...button} />;
}

interface FileButtonProps extends Pick<ButtonProps, 'look' | 'children'> {
  /** A folder, any files, or files with these extensions. */
  readonly picks: 'folder' | 'anything' | readonly string[];
  readonly onPick: (files: File[]) => void;
}

export function FileButton({ picks, look, onPick, children }: FileButtonProps): ReactElement {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button look={look} icon={picks === 'folder' ? 'folder' : 'plus'} onClick={() => input.current?.click()}>
        {children}
      </Button>
      <input
        ref={input}
        type="file"
        hidden
        {...(picks === 'folder'
          ? { webkitdirectory: '' }
          : { accept: picks === 'anything' ? undefined : picks.join(), multiple: true })}
        onChange={({ target }) => {
          const files = [...(target.files ?? [])];
          // Or picking the same file again, once mended, would fire no event.
          target.value = '';
          if (files.length > 0) onPick(files);
        }}
      />
    </>
  );
}

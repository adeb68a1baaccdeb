import { Component, type ReactElement, type ReactNode } from 'react';
import { messageOf } from '../../base/errors.ts';
import { Button } from './Button.tsx';
import { Icon } from './Icon.tsx';

interface NoticeProps {
  readonly tone: 'info' | 'warning' | 'error';
  readonly onDismiss?: () => void;
  readonly children: ReactNode;
}

export function Notice({ tone, onDismiss, children }: NoticeProps): ReactElement {
  return (
    <div className={`notice notice-${tone}`} role={tone === 'error' ? 'alert' : 'note'}>
      <Icon name={tone === 'info' ? 'info' : 'warning'} />
      <div className="notice-text">{children}</div>
      {onDismiss && <Button icon="close" label="Dismiss" onClick={onDismiss} />}
    </div>
  );
}

interface GuardState {
  readonly error?: string;
}

/** A part that fails to load or draw must not take the run's buttons with it. */
export class LoadGuard extends Component<{ readonly what: string; readonly children: ReactNode }, GuardState> {
  override state: GuardState = {};

  static getDerivedStateFromError(error: unknown): GuardState {
    return { error: messageOf(error) };
  }

  override render(): ReactNode {
    if (this.state.error === undefined) return this.props.children;
    return (
      <Notice tone="error">
        {this.props.what} failed: {this.state.error}. Work under way goes on.
      </Notice>
    );
  }
}

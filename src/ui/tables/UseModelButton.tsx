import type { ReactElement } from 'react';
import { Button } from '../controls/Button.tsx';
import { openTableModel } from './dialogs.ts';

export function UseModelButton({ model, look }: { readonly model: string; readonly look?: 'quiet' }): ReactElement {
  return (
    <Button
      look={look ?? 'primary'}
      icon="chat"
      title="Answer its questions about one case, or score a file"
      onClick={() => openTableModel(model)}
    >
      Use the model
    </Button>
  );
}

import { useCallback, useState, type ReactElement } from 'react';
import { hasTurns } from '../../config/turns.ts';
import type { Row } from '../../data/dataset.ts';
import { connectData } from '../../workers/studio/connect.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { Notice } from '../controls/Notice.tsx';
import { PromptCard, usePromptModel } from '../data/PromptCard.tsx';
import type { ConfigProps } from '../methods/panel.ts';
import { useLoaded, type Loading } from '../state/use-loaded.ts';

/** Stands in for data that is not in this browser. */
const SOME_ROW: Row = { problem: "(A row's text goes here.)", answers: [] };

export function PreviewDialog({ config, onClose }: ConfigProps & { readonly onClose: () => void }): ReactElement {
  const model = usePromptModel(config);
  const [index, setIndex] = useState(0);
  // The rows are shown before, and without, the tokenizer.
  const { value: reader } = useLoaded(useCallback(({ own }: Loading) => Promise.resolve(own(connectData())), []));
  const { value, error, isLoading } = useLoaded(
    useCallback(async () => reader?.call((api) => api.trainingRow(config, index)), [reader, config, index]),
  );
  return (
    <Dialog wide title="Preview" onClose={onClose}>
      {hasTurns(config) && (
        <Notice tone="info">
          This is the row's own prompt, without the tools or what the environment opens with. Play shows those.
        </Notice>
      )}
      <PromptCard
        className="prompt-preview"
        config={config}
        model={model}
        row={value?.row ?? (isLoading || !reader ? undefined : SOME_ROW)}
        error={error}
        pager={value && { index, rows: value.rows, onChange: setIndex }}
      />
    </Dialog>
  );
}

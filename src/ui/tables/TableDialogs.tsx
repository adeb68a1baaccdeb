import { lazy, Suspense, type ReactElement } from 'react';
import { LoadGuard } from '../shell/LoadGuard.tsx';
import { useTableDialogs } from './dialogs.ts';

const PurposeDialog = lazy(async () => ({ default: (await import('./PurposeDialog.tsx')).PurposeDialog }));
const UseDialog = lazy(async () => ({ default: (await import('./UseDialog.tsx')).UseDialog }));

export function TableDialogs(): ReactElement {
  const { question, inUse } = useTableDialogs();
  return (
    <LoadGuard what="The table's dialog">
      <Suspense>
        {inUse && <UseDialog key={inUse.turn} inUse={inUse} />}
        {question && <PurposeDialog question={question} />}
      </Suspense>
    </LoadGuard>
  );
}

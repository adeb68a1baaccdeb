import { lazy, Suspense, type ReactElement } from 'react';
import type { ConfigProps } from '../methods/panel.ts';
import { useRewardEditor } from './editor.ts';

const RewardEditor = lazy(async () => ({ default: (await import('./RewardEditor.tsx')).RewardEditor }));

export function OpenedEditor({ config }: ConfigProps): ReactElement {
  const opened = useRewardEditor((state) => state.opened);
  return (
    <Suspense>{opened && <RewardEditor key={opened.code ?? opened.name} config={config} opened={opened} />}</Suspense>
  );
}

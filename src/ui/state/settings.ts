/** Settings of the app, as opposed to those of a run. */
import { create } from 'zustand';
import type { Origins } from '../../workers/protocol.ts';
import type { JudgeKeys } from '../../workers/runs/protocol.ts';
import { keptInBrowser, keptInTab } from './kept.ts';

export type Theme = 'system' | 'light' | 'dark';

interface Settings {
  readonly theme: Theme;
  readonly hubEndpoint: string;
}

export const useSettings = keptInBrowser<Settings>('settings', { theme: 'system', hubEndpoint: '' });

/** Forgotten when the tab closes: other pages of the same origin can read local storage. */
export const useHubToken = keptInTab('hub-token', { token: '' });

export function origins(): Origins {
  const hub = { endpoint: useSettings.getState().hubEndpoint.trim(), token: useHubToken.getState().token.trim() };
  return { hub, appUrl: document.baseURI };
}

export function followTheme(): void {
  const apply = ({ theme }: Settings): void => {
    document.documentElement.dataset.theme = theme;
  };
  apply(useSettings.getState());
  useSettings.subscribe(apply);
}

/** API keys by the endpoint's address, for runs and evaluations alike. Kept in memory alone. */
export const useJudgeKeys = create<{ readonly keys: JudgeKeys }>(() => ({ keys: {} }));

import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { App } from './App.tsx';
import { watchDraft } from './state/draft.ts';
import { refreshLibrary } from './state/library.ts';
import { guardPage } from './state/page-guards.ts';
import { watchQueue } from './sweep/watch.ts';
import { watchRuns } from './state/runs-watch.ts';
import { followAddress } from './state/screen.ts';
import { followTheme } from './state/settings.ts';
import { loadStudio } from './state/studio.ts';
import { followActions } from './train/Undo.tsx';
import { followLinks } from './train/link.ts';
import './styles/index.css';

followActions();
followAddress();
followLinks();
followTheme();
guardPage();
watchDraft();
watchQueue();
watchRuns();
void loadStudio();
void refreshLibrary();

createRoot(document.getElementById('root')!).render(
  <StrictMode>
    <App />
  </StrictMode>,
);

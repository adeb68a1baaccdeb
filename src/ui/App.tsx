import type { ReactElement } from 'react';
import { DataDialogs } from './data/DataDialogs.tsx';
import { ModelDialogs } from './models/ModelDialogs.tsx';
import { ConsentDialog } from './rewards/ConsentDialog.tsx';
import { AdapterNotice } from './shell/AdapterNotice.tsx';
import { CrashNotice } from './shell/CrashNotice.tsx';
import { DropTarget } from './shell/DropTarget.tsx';
import { Masthead } from './shell/Masthead.tsx';
import { Screens } from './shell/Screens.tsx';
import { StatusBar } from './shell/StatusBar.tsx';
import { TableDialogs } from './tables/TableDialogs.tsx';

export function App(): ReactElement {
  return (
    <div className="app">
      <Masthead />
      <main>
        <CrashNotice />
        <AdapterNotice />
        <Screens />
      </main>
      <StatusBar />
      <DataDialogs />
      <ModelDialogs />
      <TableDialogs />
      <ConsentDialog />
      <DropTarget />
    </div>
  );
}

import { useCallback, type ReactElement } from 'react';
import type { StoredRows } from '../../../workers/data/protocol.ts';
import { studio } from '../../state/studio.ts';
import { useLoaded } from '../../state/use-loaded.ts';

const MOST_SHOWN = 12;

/** For rows with no right answers: what a reward has to go by. */
export function OtherColumns({ dataset }: { readonly dataset: StoredRows }): ReactElement {
  const { value: row } = useLoaded(useCallback(() => studio.call((api) => api.datasetRow(dataset, 0)), [dataset]));
  const others = Object.entries(row?.columns ?? {}).filter(([name]) => !row?.mappedColumns?.includes(name));
  return (
    <section className="card library-card stack" aria-label="No right answers">
      <h3>No right answers</h3>
      <p className="hint">
        Rewards alone score the replies: a pattern, a JSON Schema, a judge or your own JavaScript.
        {others.length > 0 && " That can read the other columns, such as the first row's:"}
      </p>
      {others.slice(0, MOST_SHOWN).map(([name, value]) => (
        <code key={name} className="ellipsis">
          row{/^[a-z_]\w*$/i.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`} ={' '}
          {JSON.stringify(value)?.slice(0, 300)}
        </code>
      ))}
    </section>
  );
}

import type { ReactElement } from 'react';
import { counted, formatBytes } from '../format.ts';
import { DeleteButton } from './DeleteButton.tsx';
import { deleteTable, dependentsOfTable, type Holdings } from './holdings.ts';

export function TableList({ holdings }: { readonly holdings: Holdings }): ReactElement {
  return (
    <table className="table library-table" aria-label="Tables">
      <thead>
        <tr>
          <th>Name</th>
          <th className="number">Used by</th>
          <th className="number">Size</th>
          <th>
            <span className="visually-hidden">Actions</span>
          </th>
        </tr>
      </thead>
      <tbody>
        {holdings.tables.map((table) => {
          const dependents = dependentsOfTable(table, holdings);
          return (
            <tr key={table.id}>
              <th scope="row">{table.name}</th>
              <td className="number">{dependents.length > 0 ? counted(dependents.length, 'run') : '–'}</td>
              <td className="number">{formatBytes(table.bytes)}</td>
              <td className="library-actions">
                <DeleteButton
                  name={table.name}
                  effect="This removes the browser's copy. Your own file is not touched."
                  dependents={dependents}
                  onDelete={() => deleteTable(table)}
                />
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

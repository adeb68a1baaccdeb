import type { ReactElement } from 'react';

interface TableHeadProps {
  readonly texts: readonly string[];
  /** The columns after those, which are set to the right. */
  readonly numbers?: readonly string[];
  /** A last column, of buttons. */
  readonly hasActions?: boolean;
}

export function TableHead({ texts, numbers = [], hasActions }: TableHeadProps): ReactElement {
  return (
    <thead>
      <tr>
        {[...texts, ...numbers].map((name, column) => (
          <th key={column} scope="col" className={column < texts.length ? undefined : 'number'}>
            {name}
          </th>
        ))}
        {hasActions && (
          <th scope="col">
            <span className="visually-hidden">Actions</span>
          </th>
        )}
      </tr>
    </thead>
  );
}

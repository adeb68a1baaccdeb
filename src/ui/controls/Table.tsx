import type { ReactElement, ReactNode } from 'react';

interface TableProps {
  readonly label?: string;
  readonly className?: string;
  /** The names of the first columns. */
  readonly texts: readonly string[];
  /** The columns after those, which are set to the right. */
  readonly numbers?: readonly string[];
  /** A last column, of buttons. */
  readonly hasActions?: boolean;
  /** The rows. */
  readonly children: ReactNode;
}

export function Table({ label, className, texts, numbers = [], hasActions, children }: TableProps): ReactElement {
  return (
    <table className={className ?? 'table'} aria-label={label}>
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
      <tbody>{children}</tbody>
    </table>
  );
}

import type { ReactElement } from 'react';

/** A label, a value and a note. */
type Tile = readonly (string | undefined)[];

/** Figures side by side, for a summary's card. */
export function Tiles({ tiles }: { readonly tiles: readonly Tile[] }): ReactElement {
  return (
    <dl>
      {tiles.map(([label, value, note]) => (
        <div key={label} className="tile">
          <dt>{label}</dt>
          <dd>
            <strong>{value}</strong> <span className="hint">{note}</span>
          </dd>
        </div>
      ))}
    </dl>
  );
}

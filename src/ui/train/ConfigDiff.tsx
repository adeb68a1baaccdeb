import type { ReactElement } from 'react';
import { differingKeys, valueText } from '../../config/diff.ts';
import type { ConfigKey, TrainConfig } from '../../methods/registry.ts';
import { Table } from '../controls/Table.tsx';

interface ConfigDiffProps {
  readonly configs: readonly { readonly title: string; readonly config: TrainConfig }[];
  /** Adds a column that says why each key differs. */
  readonly reasons?: Readonly<Partial<Record<ConfigKey, string>>>;
}

/** A row for each key that is not the same in all of two or more configs. */
export function ConfigDiff({ configs, reasons }: ConfigDiffProps): ReactElement {
  const keys = differingKeys(configs.map(({ config }) => config));
  // Keys with one reason stand together, and share its cell.
  const order = Object.keys(reasons ?? {});
  keys.sort((a, b) => order.indexOf(a) - order.indexOf(b));
  const sharing = (row: number): number => keys.slice(row).findIndex((key) => reasons?.[key] !== reasons?.[keys[row]]);
  if (keys.length === 0) return <p className="hint">Every setting is the same.</p>;
  return (
    <Table
      className="key-table"
      label="Settings that differ"
      texts={['Key', ...configs.map(({ title }) => title), ...(reasons ? ['Why'] : [])]}
    >
      {keys.map((key, row) => {
        const texts = configs.map(({ config }) => valueText(config[key]));
        return (
          <tr key={key}>
            <th scope="row">{key}</th>
            {texts.map((text, column) => (
              <td key={column} className="code" data-changed={text !== texts[0]}>
                {text}
              </td>
            ))}
            {reasons && (row === 0 || reasons[key] !== reasons[keys[row - 1]]) && (
              <td className="hint" rowSpan={sharing(row) < 0 ? keys.length - row : sharing(row)}>
                {reasons[key]}
              </td>
            )}
          </tr>
        );
      })}
    </Table>
  );
}

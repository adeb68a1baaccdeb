import { useCallback, useState, type ReactElement } from 'react';
import type { ColumnMapping, Inspection } from '../../data/types.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { Check, Choice, Select } from '../controls/Fields.tsx';
import { Notice } from '../controls/Notice.tsx';
import { Table } from '../controls/Table.tsx';
import { useLoaded } from '../state/use-loaded.ts';
import { Answers, Picture } from './RowParts.tsx';
import type { ColumnsQuestion } from './importing.ts';

const ROLES = {
  '': 'Only for rewards',
  problem: 'The prompt',
  answers: 'Right answers',
  image: 'Image',
  source: 'Source',
  completion: 'Warm-up reply',
} as const;
type Role = keyof typeof ROLES;

const SEPARATORS = {
  none: 'Nothing: one answer a cell',
  ';': 'Semicolons',
  ',': 'Commas',
  '|': 'Vertical bars',
  '/': 'Slashes',
  '\n': 'Line breaks',
  '\t': 'Tabs',
};

const CELLS_SHOWN = 3;
const ROWS_SHOWN = 3;

function roleOf({ problem, answers, source, completion, image }: ColumnMapping, path: string): Role {
  if (problem?.includes(path)) return 'problem';
  if (answers?.includes(path)) return 'answers';
  if (image === path) return 'image';
  return source === path ? 'source' : completion === path ? 'completion' : '';
}

/** Several columns join in the file's order. */
function withRole(mapping: ColumnMapping, paths: readonly string[], path: string, role: Role): ColumnMapping {
  const having = (wanted: Role): string[] =>
    paths.filter((each) => (each === path ? role : roleOf(mapping, each)) === wanted);
  const only = (wanted: 'source' | 'completion' | 'image'): string | undefined =>
    role === wanted ? path : mapping[wanted] === path ? 'none' : mapping[wanted];
  const answers = having('answers');
  // Another column's separator is found afresh.
  const separator = answers.join() === mapping.answers?.join() ? mapping.separator : undefined;
  return {
    problem: having('problem'),
    answers,
    separator,
    source: only('source'),
    completion: only('completion'),
    image: only('image'),
  };
}

interface ColumnsProps {
  readonly inspection: Inspection;
  readonly mapping: ColumnMapping;
  readonly onChange: (mapping: ColumnMapping) => void;
}

/** One line a column, since a file may have many more columns than fit side by side. */
function Columns({ inspection: { columns, places, mapping: found }, mapping, onChange }: ColumnsProps): ReactElement {
  const cells = new Map(columns.map((column) => [column.path, column.cells]));
  const paths = [...new Set([...cells.keys(), ...(found.problem ?? []), ...(found.answers ?? [])])];
  const shown = places.slice(0, CELLS_SHOWN);
  return (
    <div className="columns-table">
      <Table label="Columns" texts={['Column', 'Use as', ...shown]}>
        {paths.map((path) => (
          <tr key={path}>
            <th scope="row" className="code" title={path}>
              {path}
            </th>
            <td>
              <Select
                aria-label={`Use ${path} as`}
                data-edited={roleOf(mapping, path) !== ''}
                value={roleOf(mapping, path)}
                options={ROLES}
                onChange={(role) => onChange(withRole(mapping, paths, path, role as Role))}
              />
            </td>
            {shown.map((place, index) => (
              <td key={place} title={cells.get(path)?.[index]}>
                {cells.get(path)?.[index]}
              </td>
            ))}
          </tr>
        ))}
      </Table>
    </div>
  );
}

function ReadAs({ inspection: { rows, badRows, places, images } }: { readonly inspection: Inspection }): ReactElement {
  return (
    <>
      <ul className="well read-as" aria-label="Rows as they are read">
        {rows.slice(0, ROWS_SHOWN).map(({ problem, answers, images: ids = [] }, index) => (
          <li key={index}>
            <p title={problem}>
              {images.has(ids[0]) && <Picture source={images.get(ids[0])!} alt="The prompt's image" />}
              {problem}
            </p>
            <Answers answers={answers} />
          </li>
        ))}
      </ul>
      {badRows.length > 0 && (
        <Notice tone="warning">
          {badRows.length} of the first {places.length} rows cannot be read this way, such as {badRows[0].place}:{' '}
          {badRows[0].cause}
        </Notice>
      )}
    </>
  );
}

export function ColumnsDialog({ question }: { readonly question: ColumnsQuestion }): ReactElement {
  const { name, inspection: first, preview, answer } = question;
  const [mapping, setMapping] = useState(first.mapping);
  const lacking = !mapping.problem?.length;
  const answerColumns = mapping.answers ?? [];
  const [wantsAnswers, setWantsAnswers] = useState(false);
  const hasNone = answerColumns.length === 0 && !wantsAnswers;
  const isWaiting = answerColumns.length === 0 && wantsAnswers;
  const load = useCallback(async () => (lacking ? undefined : preview(mapping)), [lacking, mapping, preview]);
  const { value: read, error, isLoading } = useLoaded(load);
  const separator = mapping.separator ?? read?.mapping.separator ?? 'none';
  const separators = { [separator]: JSON.stringify(separator), ...SEPARATORS };
  const sayNone = (isNone: boolean): void => {
    setWantsAnswers(!isNone);
    if (isNone) setMapping({ ...mapping, answers: [], separator: undefined });
  };
  const skip = (): void => answer(undefined);

  const action = {
    text: 'Import',
    disabled: isLoading || isWaiting || !read?.rows.length,
    onClick: () => answer(read?.mapping),
  };
  return (
    <Dialog wide title={`Choose the columns of ${name}`} action={action} onClose={skip}>
      <div className="stack">
        <p className="hint">
          {first.description}. Several columns can make the prompt, as lines of “name: value”, and several can hold
          answers. Your own rewards can read every column.
        </p>
        {first.questions.length > 0 && mapping === first.mapping && (
          <Notice tone="info">{first.questions.map(({ text }) => text).join('\n')}</Notice>
        )}
        <Columns inspection={first} mapping={mapping} onChange={setMapping} />
        <Check checked={hasNone} onChange={sayNone}>
          No answers: rewards alone will score the replies
        </Check>
        <div className="row wrap columns-result">
          <h3>Read as</h3>
          {answerColumns.length > 0 && (
            <Choice
              label="Answers in one cell are parted by"
              value={separator}
              options={Object.entries(separators)}
              onChange={(next) => setMapping({ ...mapping, separator: next })}
            />
          )}
        </div>
        {(lacking || isWaiting) && (
          <Notice tone="info">Choose the column that holds {lacking ? 'the prompt' : 'the right answers'}.</Notice>
        )}
        {error && <Notice tone="error">{error}</Notice>}
        {read && <ReadAs inspection={read} />}
      </div>
    </Dialog>
  );
}

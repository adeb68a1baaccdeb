/** Tells a file's format from how it starts, so that a wrong or missing extension does no harm. */
import type { ByteSource } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { isComment, jsonlRecords, openJson } from './json.ts';
import type { DataRules } from './keys.ts';
import type { FileTable } from './table.ts';
import { byteChunks, encodingOf, isGzip } from './text.ts';

const WHAT_WORKS = 'The studio reads JSON Lines, JSON, CSV, TSV and Parquet.';

/** By first bytes, read as Latin-1. */
const OTHER_FORMATS: readonly (readonly [signatures: readonly string[], advice: string])[] = [
  [['\x28\xb5\x2f\xfd', 'BZh9', '\xfd7zXZ', '\x1f\x8b', 'PAR1'], 'this is a compressed file; unpack it first.'],
  [['PK\x03\x04'], 'this is a zip archive or a spreadsheet; unpack it, or save the sheet as CSV (UTF-8).'],
  [['\xd0\xcf\x11\xe0'], 'this is a spreadsheet; save the sheet as CSV (UTF-8).'],
  [['ARROW1', '\xff\xff\xff\xff'], 'this is an Arrow file; write it again with to_parquet().'],
  [
    ['\x89PNG', '\xff\xd8\xff', '%PDF', 'SQLite format', '\x80\x04\x95', '\x80\x05\x95'],
    'this is not a table of text.',
  ],
  [['<!DOCTYPE', '<!doctype', '<html', '<?xml'], 'this is a web page or XML, not the data.'],
  [['version https://git-lfs'], 'this is a Git LFS pointer, not the data; run "git lfs pull".'],
];

function textFormat(name: string, head: string): 'jsonl' | 'json' | 'csv' {
  const lines = head
    .split(/[\r\n]+/)
    .map((line) => line.trimEnd())
    .filter((line) => line !== '' && !isComment(line.trimStart()));
  const [first = '', second = ''] = lines.slice(0, 2).map((line) => line.trimStart());
  const isNamedJson = /\.(jsonl?|ndjson)(\.gz)?$/i.test(name);
  if (first.startsWith('[')) return isNamedJson || /^\[\s*([[{\]"]|$)/.test(first) ? 'json' : 'csv';
  if (!first.startsWith('{')) return isNamedJson && lines.some((line) => line.startsWith('{')) ? 'jsonl' : 'csv';
  // Only a first line that is broken needs the second to tell.
  const isWholeLine = (line: string): boolean => /^\{.*\},?$/s.test(line);
  const goesOn = first.endsWith('[') || first === '{';
  return second.startsWith('{') && !goesOn && (isWholeLine(first) || second.endsWith('}')) ? 'jsonl' : 'json';
}

async function openText(
  source: ByteSource,
  head: string,
  expected: readonly string[],
  rules?: DataRules,
): Promise<FileTable> {
  const format = textFormat(source.name, head);
  if (format === 'csv') return (await import('./csv.ts')).openCsv(source, expected, rules === 1);
  if (format === 'json') return openJson(source);
  return { format, description: 'JSON Lines', records: (options) => jsonlRecords(source, options?.onProgress) };
}

/**
 * `expected` names columns that the user has mapped, which helps to find a header. `rules` are given for prompts, which a
 * model reads as text. Without them, Parquet's times and class labels stay numbers.
 */
export async function openTable(
  source: ByteSource,
  expected: readonly string[] = [],
  rules?: DataRules,
): Promise<FileTable> {
  const first = await byteChunks(source).next();
  const head = first.done ? new Uint8Array() : first.value;
  const signature = String.fromCharCode(...head.subarray(0, 32));
  const isPacked = await isGzip(source);
  if (signature.startsWith('PAR1') && !isPacked)
    return (await import('./parquet.ts')).openParquet(source, rules !== undefined && rules > 1);
  const other = OTHER_FORMATS.find(([signatures]) => signatures.some((start) => signature.startsWith(start)));
  if (other) throw new InputError(`${source.name}: ${other[1]} ${WHAT_WORKS}`);

  const encoding = encodingOf(head);
  const table = await openText(source, new TextDecoder(encoding).decode(head), expected, rules);
  const details = [table.description, encoding !== 'utf-8' && 'UTF-16', isPacked && 'gzipped'];
  return { ...table, description: details.filter(Boolean).join(', ') };
}

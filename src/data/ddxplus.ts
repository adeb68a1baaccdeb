/** The DDXPlus release: a patient's evidences are codes, which its release_evidences.json puts into words. */
import type { ByteSource } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { textOf } from './cells.ts';
import { parseWritten } from './literals.ts';
import { isEmpty, valueAt } from './paths.ts';
import { isList, isObject, quote, RowFault, type Fields } from './table.ts';
import { readWholeText } from './text.ts';

export const DDXPLUS_PATIENT = ['AGE', 'SEX', 'INITIAL_EVIDENCE', 'EVIDENCES'];
export const DDXPLUS_ANSWERS = 'DIFFERENTIAL_DIAGNOSIS';
export const EVIDENCES_FILE = 'release_evidences.json';

/** The real one is a few hundred kilobytes. */
const MAX_EVIDENCES_BYTES = 2 ** 23;
const SEXES = new Map(Object.entries({ M: 'male', F: 'female' }));

/** Each evidence's entry, by its code. */
export type Evidences = ReadonlyMap<string, Fields>;

export async function readEvidences(source: ByteSource): Promise<Evidences> {
  const text = source.size <= MAX_EVIDENCES_BYTES ? await readWholeText(source) : '';
  const value = text.includes('"question_en"') ? parseWritten(text) : undefined;
  const entries = isObject(value) ? Object.entries(value) : [];
  const described = entries.filter((entry): entry is [string, Fields] => {
    return isObject(entry[1]) && typeof entry[1].question_en === 'string' && 'is_antecedent' in entry[1];
  });
  if (described.length > 0 && described.length === entries.length) return new Map(described);
  throw new InputError(`${source.name}: this is not the ${EVIDENCES_FILE} of DDXPlus.`);
}

export function isEvidencesFile(source: ByteSource): Promise<boolean> {
  return readEvidences(source).then(
    () => true,
    () => false,
  );
}

/** A line for each question, with every answer that the patient gave to it. */
function repliesTo(codes: readonly string[], evidences: Evidences): { line: string; isHistory: boolean }[] {
  const replies = new Map<Fields, string[]>();
  for (const code of codes) {
    const [name, value = ''] = code.split('_@_');
    const entry = evidences.get(name);
    if (!entry) throw new RowFault(`the evidence ${quote(name)} is not in ${EVIDENCES_FILE}. Are they of one release?`);
    const meaning = valueAt(entry.value_meaning, `${value}.en`);
    replies.set(entry, [...(replies.get(entry) ?? []), typeof meaning === 'string' ? meaning : value || 'yes']);
  }
  return Array.from(replies, ([entry, values]) => ({
    line: `- ${String(entry.question_en)} ${values.join(', ')}`,
    isHistory: entry.is_antecedent === true,
  }));
}

/** PATHOLOGY is left out: it is the answer. */
export function patientOf(fields: Fields, evidences?: Evidences): string {
  const [age, sex, initial, written] = DDXPLUS_PATIENT.map((column) => valueAt(fields, column));
  const list = typeof written === 'string' ? parseWritten(written) : written;
  if (isEmpty(age) || isEmpty(sex)) throw new RowFault(`"${isEmpty(age) ? 'AGE' : 'SEX'}" is empty.`);
  if (!isList(list) || list.length === 0) throw new RowFault('"EVIDENCES" is not a list of evidences.');
  const codes = list.map((code) => textOf('EVIDENCES', code));
  const complaint = isEmpty(initial) ? [] : [textOf('INITIAL_EVIDENCE', initial)];
  const others = codes.filter((code) => !complaint.includes(code));
  const patient = `${textOf('AGE', age)}-year-old ${SEXES.get(textOf('SEX', sex)) ?? textOf('SEX', sex)}.`;

  const section = (title: string, text: string): string[] => (text === '' ? [] : [`${title}:${text}`]);
  if (!evidences) {
    const listed = (items: readonly string[]): string => items.map((code) => ` ${code}`).join(',');
    return [
      patient,
      ...section('Presenting complaint', listed(complaint)),
      ...section('Findings', listed(others)),
    ].join('\n');
  }
  const joined = (lines: readonly { line: string }[]): string => lines.map(({ line }) => `\n${line}`).join('');
  const findings = repliesTo(others, evidences);
  return [
    patient,
    ...section('Presenting complaint', joined(repliesTo(complaint, evidences))),
    ...section('Findings', joined(findings.filter(({ isHistory }) => !isHistory))),
    ...section('History', joined(findings.filter(({ isHistory }) => isHistory))),
  ].join('\n');
}

/** Configs as YAML text: files, `key=value` overrides, and the resolved config that a run saves. */
import {
  Document,
  isMap,
  isScalar,
  isSeq,
  LineCounter,
  parseAllDocuments,
  parseDocument,
  visit,
  type YAMLMap,
} from 'yaml';
import { InputError, messageOf } from '../../base/errors.ts';
import { checkAliases, checkYamlText, YAML_LIMITS } from '../../config/yaml-limits.ts';
import { configKeys, isConfigKey, isMethodName, type ConfigKey, type TrainConfig } from '../../methods/registry.ts';
import type { ConfigLayer } from './layers.ts';

/** Such a key keeps the characters that were typed: a revision such as `0012e45` is not a number. */
function isTextKey(key: string): boolean {
  const takes = (value: unknown): unknown => configKeys[key].safeParse(value).data;
  return isConfigKey(key) && takes('0012e45') === '0012e45' && takes([]) === undefined;
}

/** PyYAML refuses these, or takes them for line breaks. U+FFFD would look like a file that is not UTF-8. */
const ESCAPED = /[\x7F-\x9F\u2028\u2029\uFFFD-\uFFFF]/g;

const NOT_A_MAPPING = 'a config is a mapping, with one "key: value" a line.';

export function parseConfigYaml(text: string, fileName: string): ConfigLayer {
  if (/[\0\uFFFD]/.test(text)) throw new InputError(`${fileName}: this is not UTF-8 text. Save it as UTF-8.`);

  const counter = new LineCounter();
  const lineAt = (offset = 0): number => counter.linePos(offset).line;
  const fault = (offset: number | undefined, cause: string): InputError =>
    new InputError(`${fileName}, line ${lineAt(offset)}: ${cause}`);

  const options = { lineCounter: counter, prettyErrors: false, uniqueKeys: false, merge: true };
  const unixText = text.replace(/\r\n?/g, '\n');
  checkYamlText(unixText, fileName);
  const documents = parseAllDocuments(unixText, { ...options, logLevel: 'error' });
  const error = documents.flatMap(({ errors }) => errors).at(0);
  if (error) {
    const line = unixText.split('\n')[lineAt(error.pos[0]) - 1];
    throw fault(error.pos[0], `this is not valid YAML. ${pastingFault(line) ?? error.message}.`);
  }

  // A closing `---` starts an empty document, which does no harm.
  const filled = documents.filter(({ contents }) => !isScalar(contents) || contents.value !== null);
  if (filled.length === 0) return { source: fileName, values: {} };
  if (filled.length > 1) throw fault(filled[1].range[0], 'a second YAML document starts here; a config is one.');
  const [document] = filled;
  const { contents } = document;
  if (!isMap(contents)) throw fault(contents?.range[0], NOT_A_MAPPING);

  if (contents.items.length > YAML_LIMITS.keys) {
    throw new InputError(`${fileName}: over ${YAML_LIMITS.keys} keys, which is too many for a config.`);
  }

  const lines = new Map<string, number>();
  for (const { key } of contents.items) {
    if (!isScalar(key)) throw fault(key.range[0], NOT_A_MAPPING);
    const earlier = lines.get(key.source);
    if (earlier !== undefined) throw fault(key.range[0], `${key.source} is already set on line ${earlier}.`);
    lines.set(key.source, lineAt(key.range[0]));
  }
  keepTypedText(contents);
  return { source: fileName, values: plainValue(document, fileName), lines, isWritten: true };
}

/** `key=value`, where the value is YAML. A text key takes it as typed, unless it is null or in quotes. */
export function parseOverride(assignment: string): ConfigLayer {
  const split = assignment.indexOf('=');
  const key = assignment.slice(0, Math.max(split, 0)).trim();
  if (key === '') throw new InputError(`--set ${assignment}: write it as key=value.`);

  const source = `--set ${key}`;
  const typed = assignment.slice(split + 1).trim();
  if (isTextKey(key) && !/^(null|~|".*"|'.*')$/s.test(typed))
    return { source, values: { [key]: typed }, isWritten: true };

  checkYamlText(typed, source);
  const document = parseDocument(typed, { prettyErrors: false, logLevel: 'error' });
  const error = document.errors.at(0);
  if (error) throw new InputError(`${source}: the value is not valid YAML. ${error.message}.`);
  return { source, values: { [key]: plainValue(document, source) }, isWritten: true };
}

/** Every key, in a form that resolves to the same config, and that YAML 1.1 readers such as PyYAML read alike. */
export function configToYaml(config: TrainConfig): string {
  // A method that is not registered here keeps its keys.
  const keys = Object.keys(isMethodName(config.method) ? configKeys : { ...configKeys, ...config });
  const values = Object.fromEntries(keys.filter((key) => key in config).map((key) => [key, config[key as ConfigKey]]));
  const document = new Document(values, { compat: 'yaml-1.1', aliasDuplicateObjects: false });
  visit(document, (_, node) => {
    if (isSeq(node)) node.flow = true;
    if (
      isScalar(node) &&
      typeof node.value === 'string' &&
      (node.value.includes('\n') || node.value.search(ESCAPED) >= 0)
    ) {
      node.type = suitsBlock(node.value) ? 'BLOCK_LITERAL' : 'QUOTE_DOUBLE';
    }
  });
  const text = document.toString({ lineWidth: 0, flowCollectionPadding: false, doubleQuotedAsJSON: true });
  // YAML 1.1 takes 1e-7 for text, and 1.0e-7 for a number.
  return text
    .replace(/^\w+: \[?[-+\de., ]+\]?$/gm, (line) => line.replace(/([ [-]\d)(e[+-]\d)/g, '$1.0$2'))
    .replace(ESCAPED, (character) => `\\u${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`);
}

/** Code and prompts read best as blocks, which do not carry every mix of blank lines, indents and controls back. */
function suitsBlock(text: string): boolean {
  return /^\S/.test(text) && /\S\n?$/.test(text) && !/[^\n\P{C}]|[\u2028\u2029\uFFFD]| \n/u.test(text);
}

/** What copying from a web page or a chat leaves behind, which the parser's own message would not name. */
function pastingFault(line: string): string | undefined {
  if (line.trimStart().startsWith('```')) return 'Remove the Markdown fence (```)';
  return line.includes('\u00A0') ? 'The line has a no-break space (U+00A0); retype its spaces' : undefined;
}

function keepTypedText(mapping: YAMLMap): void {
  for (const { key, value } of mapping.items) {
    const isText = isScalar(key) && isTextKey(String(key.value));
    if (isText && isScalar(value) && value.value !== null) value.value = value.source;
  }
}

function plainValue(document: Document, source: string): unknown {
  checkAliases(document, source);
  try {
    // The library's own count of aliases refuses some ordinary files, and ours has passed.
    return document.toJS({ maxAliasCount: -1 });
  } catch (error) {
    throw new InputError(`${source}: this is not valid YAML. ${messageOf(error).split('\n')[0]}.`);
  }
}

/**
 * The run's prompt, for programs that are given only a question. GGUF has no key for a system prompt, so the chat
 * template adds it. Ollama reads no Jinja, and gets a Go template that writes the same text.
 */
import { ignoreInputError } from '../../base/errors.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import type { Vocabulary } from '../../model/gguf/vocabulary.ts';
import type { ChatMessage, Tokenizer } from '../../model/types.ts';
import { PROMPT } from './snippets.ts';

/** What a task puts round a question. */
export interface Framing {
  /** Empty if there is none. */
  readonly system: string;
  /** The user's turn is these, joined by the question. */
  readonly wording: readonly string[];
}

/**
 * `messages` are the task's for `PROMPT`. Phi-4's tokenizer drops the white space that a turn begins with, and
 * llama.cpp's would not, so where that is so it is left out.
 */
export function framingOf(messages: readonly ChatMessage[], tokenizer: Tokenizer): Framing {
  const system = messages.find(({ role }) => role === 'system')?.content ?? '';
  const asked = messages.findLast(({ content }) => content.includes(PROMPT))?.content ?? PROMPT;
  const [whole, trimmed] = [asked, asked.trimStart()].map((content) =>
    tokenizer.encodeChat([{ role: 'user', content }]).join(),
  );
  return { system, wording: (whole === trimmed ? asked.trimStart() : asked).split(PROMPT) };
}

/** The Jinja of llama.cpp and of LM Studio knows no \u, and finds some tags before it finds strings. */
function jinjaString(text: string): string {
  const escaped = text.replace(/[\\"\n\r]/g, (mark) => JSON.stringify(mark).slice(1, -1));
  const pieces = escaped.split(/(?<=[{%#}])(?=[{%#}])/).map((piece) => `"${piece}"`);
  return pieces.length > 1 ? `(${pieces.join(' + ')})` : pieces[0];
}

function jinjaValue(value: unknown): string {
  if (typeof value === 'string') return jinjaString(value);
  if (Array.isArray(value)) return `[${value.map(jinjaValue).join(', ')}]`;
  if (value === null || typeof value !== 'object') return JSON.stringify(value ?? null).replace('null', 'none');
  return `{${Object.entries(value)
    .map(([key, item]) => `${jinjaString(key)}: ${jinjaValue(item)}`)
    .join(', ')} }`;
}

/** A turn that is worded already is left as it is. */
function wordingStatements({ wording }: Framing): string[] {
  if (wording.join('') === '' && wording.length === 2) return [];
  const [start, end] = [wording[0].trimStart(), wording[wording.length - 1]].map(jinjaString);
  const isWorded = `message.content.lstrip().startswith(${start}) and message.content.endswith(${end})`;
  const worded = wording.map(jinjaString).join(' + message.content + ');
  return [
    'set studio = namespace(turns=[])',
    'for message in messages',
    `if message.role == "user" and message.content is string and not (${isWorded})`,
    `set studio.turns = studio.turns + [{"role": "user", "content": ${worded} }]`,
    'else',
    'set studio.turns = studio.turns + [message]',
    'endif',
    'endfor',
    'set messages = studio.turns',
  ];
}

/**
 * `variables` are set whatever the caller passes. llama-server passes an `enable_thinking` of its own, and as `eos_token`
 * the token that ends a turn.
 */
export function framedTemplate(
  template: string,
  framing: Framing,
  variables: Readonly<Record<string, unknown>>,
): string {
  const system = `[{"role": "system", "content": ${jinjaString(framing.system)} }]`;
  const statements = [
    ...Object.entries(variables)
      .filter(([name]) => template.includes(name))
      .map(([name, value]) => `set ${name} = ${jinjaValue(value)}`),
    ...wordingStatements(framing),
    ...(framing.system ? ['if messages[0].role != "system"', `set messages = ${system} + messages`, 'endif'] : []),
  ];
  return statements.map((statement) => `{%- ${statement} %}\n`).join('') + template;
}

/** Stand for the messages while the Jinja template is run. */
const [SYSTEM, QUESTION, REPLY, NEXT] = ['system', 'question', 'reply', 'next'].map((name) => `studio-probe-${name}`);

/** In ASCII, and never with three quotes in a row, so that a Modelfile can hold it. */
function goText(text: string): string {
  const escaped = text.replace(/[^ -~]|["\\]/gu, (mark) =>
    /["\\\n]/.test(mark)
      ? JSON.stringify(mark).slice(1, -1)
      : `\\U${mark.codePointAt(0)!.toString(16).padStart(8, '0')}`,
  );
  return text === '' ? '' : `{{ "${escaped}" }}`;
}

/** It is read off what the model's own template writes round some messages, so it knows no tools, and trims no message. */
function goTemplate(tokenizer: Tokenizer, { system, wording }: Framing, addedBos = ''): string {
  const user = (marker: string): ChatMessage => ({ role: 'user', content: wording.join(marker) });
  const opening = (content: string): ChatMessage[] => (content ? [{ role: 'system', content }] : []);
  const textOf = (messages: ChatMessage[]): string => tokenizer.chatText(messages).slice(addedBos.length);
  /** Some templates refuse a system message, or a second turn. */
  function attempt(messages: ChatMessage[]): string | undefined {
    try {
      return textOf(messages);
    } catch (error) {
      return ignoreInputError(error);
    }
  }
  const filled = (text: string): string => text.split(SYSTEM).map(goText).join('{{ .System }}');
  const own = textOf([...opening(system), user(QUESTION)]).split(QUESTION);
  const given = attempt([...opening(SYSTEM), user(QUESTION)])?.split(QUESTION) ?? own;
  const either = (place: number): string => {
    const [withSystem, without] = [given, own].map((pieces) => filled(pieces.at(place) ?? ''));
    return withSystem === without ? without : `{{ if .System }}${withSystem}{{ else }}${without}{{ end }}`;
  };
  const question = (field: string): string => ['', ...own.slice(1, -1).map(goText), ''].join(`{{ ${field} }}`);

  const chat = attempt([user(QUESTION), { role: 'assistant', content: REPLY }, user(NEXT)]) ?? '';
  const between = new RegExp(`^.*${QUESTION}(.*)${REPLY}(.*?)${NEXT}`, 's').exec(chat);
  if (!between) return `${either(0)}${question('.Prompt')}${either(-1)}`;
  return [
    `{{ $last := "none" }}${either(0)}`,
    '{{- range .Messages }}',
    `{{- if eq .Role "user" }}{{ if eq $last "assistant" }}${goText(between[2])}{{ end }}${question('.Content')}{{ $last = "user" }}`,
    `{{- else if eq .Role "assistant" }}${goText(between[1])}{{ .Content }}{{ $last = "assistant" }}`,
    '{{- end }}{{ end }}',
    `{{- if eq $last "user" }}${either(-1)}{{ end }}`,
  ].join('\n');
}

/** A Modelfile has no escapes. Three quotes at the end of a line close a value, and what Go deems unprintable is dropped. */
export function fitsModelfile(text: string): boolean {
  return !/"""\s*[\r\n]|[^\p{L}\p{M}\p{N}\p{P}\p{S} \t\r\n]/u.test(text);
}

export function modelfile(
  fileName: string,
  config: TrainConfig,
  framing: Framing,
  tokenizer: Tokenizer,
  { tokens, addedBos }: Vocabulary,
): string {
  const quoted = (text: string): string => (/["\s]/.test(text) ? `"""${text}"""` : `"${text}"`);
  const stopTokens = tokenizer.stopIds.filter((id) => tokenizer.specialIds.has(id)).map((id) => tokens[id]);
  const parameters = {
    temperature: config.temperature,
    top_k: config.top_k ?? 0,
    top_p: config.top_p,
    min_p: config.min_p ?? 0,
    repeat_penalty: config.repetition_penalty,
    num_predict: config.max_completion_length,
  };
  const lines = [
    `FROM ./${fileName}`,
    `TEMPLATE """${goTemplate(tokenizer, framing, addedBos)}"""`,
    // With no such line, the template writes the system prompt itself.
    ...(framing.system && fitsModelfile(framing.system) ? [`SYSTEM """${framing.system}"""`] : []),
    ...[...stopTokens, ...(config.stop ?? [])].filter(fitsModelfile).map((text) => `PARAMETER stop ${quoted(text)}`),
    ...Object.entries(parameters).map(([name, value]) => `PARAMETER ${name} ${value}`),
  ];
  return `${lines.join('\n')}\n`;
}

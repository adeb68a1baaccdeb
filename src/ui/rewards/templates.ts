/** Rewards to start from. Each works as it stands on rows that have the columns that it names. */
interface Template {
  readonly title: string;
  readonly code: string;
}

export const TEMPLATES = {
  length: {
    title: 'A length to aim for',
    code: String.raw`// 1 at the wanted number of words, and less on either side.
function reward({ completion, row }) {
  const wanted = Number(row.words ?? 20); // a column, or else 20
  const words = completion.match(/\S+/g)?.length ?? 0;
  return Math.min(words, wanted) / Math.max(words, wanted, 1);
}
`,
  },
  column: {
    title: 'Compare with another column',
    code: String.raw`// Word overlap (F1) with a column: 1 for the same words.
const COLUMN = 'expected';

const wordsOf = (text) => String(text).toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

function reward({ completion, row }) {
  if (!(COLUMN in row)) throw 'set COLUMN to one of: ' + Object.keys(row).join(', ');
  const given = wordsOf(completion);
  const wanted = wordsOf(row[COLUMN] ?? '');
  if (wanted.length === 0) return null;
  const times = (words, word) => words.filter((each) => each === word).length;
  let shared = 0;
  for (const word of new Set(wanted)) shared += Math.min(times(given, word), times(wanted, word));
  return (2 * shared) / (given.length + wanted.length);
}
`,
  },
  keywords: {
    title: 'Keywords',
    code: String.raw`// The share of the keywords that the reply has, as whole words.
const spaced = (text) => ' ' + String(text).toLowerCase().replace(/[^\p{L}\p{N}]+/gu, ' ').trim() + ' ';

function reward({ completion, row }) {
  const listed = row.keywords ?? 'because, so'; // a column, or else these
  const keywords = Array.isArray(listed) ? listed : String(listed).split(',');
  const wanted = keywords.map(spaced).filter((word) => word.trim());
  if (wanted.length === 0) return null;
  return wanted.filter((word) => spaced(completion).includes(word)).length / wanted.length;
}
`,
  },
  pattern: {
    title: 'A regular expression',
    code: String.raw`// 1 if the reply matches. This one wants a single whole sentence.
const PATTERN = /^\p{Lu}[^.!?\n]*[.!?]$/u;

function reward({ completion }) {
  return PATTERN.test(completion.trim());
}
`,
  },
  json: {
    title: 'JSON with expected fields',
    code: String.raw`// 0.2 for a JSON object, and the rest for its fields. Where the
// row has a column of a field's name, the values must be equal.
const FIELDS = ['name', 'age'];

const text = (value) => (typeof value === 'object' ? JSON.stringify(value) : String(value));

function reward({ completion, row }) {
  let reply;
  try {
    reply = JSON.parse(completion.split('</think>').at(-1).replace(/\x60{3}(json)?/g, ''));
  } catch {
    return 0;
  }
  if (typeof reply !== 'object' || !reply || Array.isArray(reply)) return 0;
  const isRight = (field) => field in reply && (!(field in row) || text(reply[field]) === text(row[field]));
  return 0.2 + (0.8 * FIELDS.filter(isRight).length) / FIELDS.length;
}
`,
  },
  countdown: {
    title: 'Countdown: reach a target from numbers',
    code: String.raw`// 1 if the expression uses each of row.nums once and equals row.target,
// and 0.1 if it only uses them. It is in <answer> tags, or the last line.
function reward({ completion, row }) {
  const nums = row.nums ?? row.numbers;
  if (nums == null || row.target == null) throw 'the row needs the columns nums and target';
  const answer = completion.match(/.*<answer>(.*?)<\/answer>/s)?.[1] ?? completion.trim().split('\n').at(-1);
  const tokens = answer.split('=')[0].match(/\d+|\S/g) ?? [];
  const sorted = (text) => String(text).match(/\d+/g)?.map(Number).sort().join();
  if (tokens.length > 100 || sorted(tokens) !== sorted(nums)) return 0;

  const take = (token) => tokens[0] === token && tokens.shift();
  function factor() {
    if (!take('(')) return Number(tokens.shift());
    const value = sum();
    return take(')') ? value : NaN;
  }
  function product(value = factor()) {
    if (take('*') || take('×')) return product(value * factor());
    return take('/') || take('÷') ? product(value / (factor() || NaN)) : value;
  }
  function sum(value = product()) {
    if (take('+')) return sum(value + product());
    return take('-') ? sum(value - product()) : value;
  }
  const value = sum();
  if (tokens.length > 0 || Number.isNaN(value)) return 0;
  return Math.abs(value - row.target) < 1e-9 ? 1 : 0.1;
}
`,
  },
  novelty: {
    title: 'Novelty within the group',
    code: String.raw`// The share of the prompt's other replies that lack each of this one's
// words, on average. Nonsense is novel too: pay for quality beside it.
const wordsOf = (text) => new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu));

function reward({ completion, group }) {
  const own = [...wordsOf(completion)];
  if (own.length === 0 || group.length < 2) return 0;
  const all = group.map(wordsOf);
  const lacking = own.map((word) => all.filter((words) => !words.has(word)).length);
  return lacking.reduce((a, b) => a + b) / own.length / (group.length - 1);
}
`,
  },
  rank: {
    title: 'A right answer, early',
    code: `// Pays more, the earlier a right answer comes.
function reward({ valid, candidates }) {
  const rank = candidates.findIndex((c) => c.correct);
  return valid && rank >= 0 ? 1 / (rank + 1) : 0;
}
`,
  },
} satisfies Record<string, Template>;

export type TemplateName = keyof typeof TEMPLATES;

/**
 * Training and held-out rows, as views of data sets: nothing is copied. A prompt is known by its content, in a split and in
 * the record that weights keep of what they were trained on.
 */
import { sha256 } from '@noble/hashes/sha2.js';
import { utf8ToBytes } from '@noble/hashes/utils.js';
import { Random } from '../base/random.ts';
import { scan, type Dataset, type Row, type Splits } from './dataset.ts';
import { DATA_RULES, type DataRules } from './keys.ts';

const HASH_BYTES = 6;
/** 400 kB beside each checkpoint. */
const MOST_RECORDED = 50_000;

/** Letter case, spacing, curly quotes and a closing mark make no new prompt. Hashes of this are stored, so it must not change. */
function plainPrompt(text: string): string {
  return text
    .normalize('NFC')
    .toLowerCase()
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/ ?[.?。？]$/, '');
}

const wholeNumberOf = (bytes: Uint8Array): number => bytes.reduce((value, byte) => value * 256 + byte, 0);

/** Two rows that share one of these are the same prompt. A question about an image is known by the image. */
function promptHashes({ problem, images }: Pick<Row, 'problem' | 'images'>): number[] {
  return (images ?? [plainPrompt(problem)]).map((key) =>
    wholeNumberOf(sha256(utf8ToBytes(key)).subarray(0, HASH_BYTES)),
  );
}

/** The least 50,000 hashes of its prompts, in order, in base64. */
export async function recordPrompts(dataset: Dataset): Promise<string> {
  const hashes = new Set<number>();
  for await (const row of scan(dataset)) for (const hash of promptHashes(row)) hashes.add(hash);
  return Array.from(Float64Array.from(hashes).sort().subarray(0, MOST_RECORDED), base64Of).join('');
}

function base64Of(hash: number): string {
  const bytes = Array.from({ length: HASH_BYTES }, (_, place) => Math.floor(hash / 256 ** place) % 256);
  return btoa(String.fromCharCode(...bytes.reverse()));
}

/** How many rows are among the recorded prompts. Where the record is full, there may be more. */
export async function countRecorded(record: string, dataset: Dataset): Promise<{ count: number; isExact: boolean }> {
  const recorded = new Set(record.match(/.{8}/g));
  let count = 0;
  for await (const row of scan(dataset)) if (promptHashes(row).some((hash) => recorded.has(base64Of(hash)))) count++;
  return { count, isExact: recorded.size < MOST_RECORDED };
}

/** A small file keeps most of its rows for training, whatever size is asked for. */
const MAX_HELD_OUT_SHARE = 0.2;
/** Names the random stream, apart from the loop's. */
const HOLD_OUT_STREAM = 0x401d;

function view(dataset: Dataset, size: number, indexOf: (position: number) => number): Dataset {
  return { name: dataset.name, size, image: dataset.image, rows: (positions) => dataset.rows(positions.map(indexOf)) };
}

export function firstRows(dataset: Dataset, count: number): Dataset {
  return view(dataset, Math.min(count, dataset.size), (position) => position);
}

export function heldOutCount(rows: number, wanted: number): number {
  return Math.min(wanted, Math.floor(rows * MAX_HELD_OUT_SHARE));
}

/** For each row, the rows that it shares a key with, directly or through others. */
async function groupsOf(dataset: Dataset, keysOf: (row: Row) => readonly unknown[]): Promise<number[][]> {
  const firstWith = new Map<unknown, number>();
  const groups: number[][] = [];
  for await (const each of scan(dataset)) {
    const row = groups.push([groups.length]) - 1;
    for (const key of keysOf(each)) {
      if (!firstWith.has(key)) firstWith.set(key, row);
      const [small, large] = [groups[row], groups[firstWith.get(key)!]].sort((a, b) => a.length - b.length);
      if (small !== large) for (const member of small) (groups[member] = large).push(member);
    }
  }
  return groups;
}

/** Random groups, while they fit in `count` rows. If not even one does, the smallest. */
function drawWhole(groups: readonly number[][], count: number, random: Random): Set<number> {
  const smallest = groups.reduce((least, group) => (group.length < least.length ? group : least));
  const chosen = new Set<number>();
  const drawn = new Set<number[]>();
  for (let left = groups.length; left > 0 && chosen.size + smallest.length <= count;) {
    const group = random.pick(groups);
    if (drawn.has(group)) continue;
    drawn.add(group);
    left -= group.length;
    if (chosen.size + group.length <= count) for (const row of group) chosen.add(row);
  }
  return chosen.size > 0 ? chosen : new Set(smallest);
}

/** Random groups, until there are `count` rows or more. One that is most of the rows is taken apart. */
function drawEnough(groups: readonly number[][], count: number, random: Random): Set<number> {
  const chosen = new Set<number>();
  while (chosen.size < count) {
    const row = random.integer(groups.length);
    for (const each of groups[row].length > groups.length / 2 ? [row] : groups[row]) chosen.add(each);
  }
  return chosen;
}

async function chooseRows(dataset: Dataset, count: number, random: Random, rules: DataRules): Promise<Set<number>> {
  if (count === 0) return new Set();
  const groups = await groupsOf(dataset, rules === 1 ? ({ images = [] }) => images : promptHashes);
  const isOnePrompt = groups[0].length === dataset.size;
  return (rules === 1 || isOnePrompt ? drawEnough : drawWhole)(groups, count, random);
}

/**
 * Sets `size` random rows aside, or a fifth of them all if that is fewer. Both parts keep the file's order. The copies of
 * a prompt, and the questions about one image, stay on one side unless they are all of the rows.
 */
export async function holdOut(
  dataset: Dataset,
  size: number,
  seed: number,
  rules: DataRules = DATA_RULES,
): Promise<Splits> {
  const chosen = await chooseRows(dataset, heldOutCount(dataset.size, size), new Random(seed, HOLD_OUT_STREAM), rules);
  const heldOut = Uint32Array.from(chosen).sort();
  const train = new Uint32Array(dataset.size).map((_, index) => index).filter((index) => !chosen.has(index));
  return {
    train: view(dataset, train.length, (position) => train[position]),
    heldOut: view(dataset, heldOut.length, (position) => heldOut[position]),
  };
}

/** Says so if held-out prompts are also trained on, which would flatter their scores. */
export async function overlapNotice({ train, heldOut }: Splits): Promise<string | undefined> {
  const unseen = new Set<number>();
  for await (const row of scan(heldOut)) for (const hash of promptHashes(row)) unseen.add(hash);
  const count = unseen.size;
  if (count === 0) return undefined;
  for await (const row of scan(train)) for (const hash of promptHashes(row)) unseen.delete(hash);
  if (unseen.size === count) return undefined;
  const what = heldOut.image ? 'images' : 'prompts';
  return `${heldOut.name}: ${count - unseen.size} of ${count} held-out ${what} are also training ${what}, which flatters their scores.`;
}

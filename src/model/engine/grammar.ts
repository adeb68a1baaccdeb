/**
 * Compiles an output grammar to an automaton over token ids, and walks it on the CPU.
 * gpu/kernels/automaton.ts defines the table and walks the same automaton while decoding.
 */
import { InputError } from '../../base/errors.ts';
import { MOST_USED_OPTIONS } from '../../gpu/kernels/automaton.ts';
import { hasBit, maskWords, NO_MASK, setBit } from '../../gpu/kernels/distribution.ts';
import { afterOpening } from '../think-tag.ts';
import type { GrammarPart, Tokenizer } from '../types.ts';

/** The ids that a token may be: those listed, and those in a bit set that many token sets share. */
export interface TokenSet {
  readonly size: number;
  readonly listed: readonly number[];
  readonly bits?: Uint32Array;
}

/** `mask` starts zeroed. */
export function writeMask({ listed, bits }: TokenSet, mask: Uint32Array): void {
  if (bits) mask.set(bits);
  for (const id of listed) setBit(mask, id);
}

/** In ascending order. */
export function idsOf({ listed, bits }: TokenSet): number[] {
  const ids = [...listed];
  for (let id = 0; bits && id < bits.length * 32; id++) if (hasBit(bits, id)) ids.push(id);
  return ids.sort((a, b) => a - b);
}

interface Edge {
  readonly id: number;
  readonly next: number;
  /** The distinct options that lie behind it; none if low = high. */
  readonly low: number;
  readonly high: number;
}

interface FreeSet {
  readonly bits: Uint32Array;
  readonly size: number;
}

interface FreeSets {
  readonly any: FreeSet;
  readonly visible: FreeSet;
  /** The white space that may come before the first visible token. Many tokenizers write a number as a lone space and its digits. */
  readonly leading: readonly number[];
}

interface State {
  readonly edges: readonly Edge[];
  readonly free?: { readonly set: FreeSet; readonly next: number };
}

export interface Grammar {
  readonly states: readonly State[];
  readonly start: number;
  readonly table: Uint32Array;
  /** For each state, the most tokens that can come before a forced run that is worth appending in bulk. */
  readonly horizons: readonly number[];
  /** For each state, the fewest tokens that come before one of free text. All of those are ids of edges. */
  readonly listedRuns: readonly number[];
}

/** A compiled literal: states[i] expects ids[i], and the last state is whatever follows. */
interface Literal {
  readonly ids: readonly number[];
  readonly states: readonly number[];
}

const plainEdge = (id: number, next: number): Edge => ({ id, next, low: 0, high: 0 });

/** The grammar ends with the tokenizer's first stop id. */
export function compileGrammar(parts: readonly GrammarPart[], tokenizer: Tokenizer, vocabSize: number): Grammar {
  const [stopId] = tokenizer.stopIds;
  // State 0 repeats the stop id, for rows that finish in the middle of a burst.
  const states: State[] = [{ edges: [plainEdge(stopId, 0)] }];
  const add = (state: State): number => states.push(state) - 1;
  let freeSets: FreeSets | undefined;
  checkDistinctSlots(parts);

  // Built from the end, so that each part knows where it leads.
  let next = 0;
  let closing: Literal | undefined = { ids: [stopId], states: [0, 0] };
  for (const part of parts.toReversed()) {
    if (part.kind === 'literal') {
      const ids = tokenizer.encode(afterOpening(tokenizer, part.text));
      if (ids.length === 0) continue;
      const chain = [next];
      for (const id of ids.toReversed()) chain.unshift((next = add({ edges: [plainEdge(id, next)] })));
      closing = { ids, states: chain };
      continue;
    }
    if (!closing) throw new Error('Two slots of a grammar need a literal between them');
    if (part.kind === 'free') {
      next = addFree(add, part.maxTokens, (freeSets ??= findFreeSets(tokenizer, vocabSize)), closing);
    } else {
      next = addChoice(
        add,
        part.options.map((option) => tokenizer.encode(option)),
        closing,
        !!part.distinct,
      );
    }
    closing = undefined;
  }
  const listedRuns = [Infinity];
  for (const { edges, free } of states.slice(1)) {
    listedRuns.push(free ? 0 : 1 + edges.reduce((least, edge) => Math.min(least, listedRuns[edge.next]), Infinity));
  }
  return { states, start: next, table: writeTable(states), horizons: findHorizons(states), listedRuns };
}

/** Fewer forced tokens than this are cheaper to decode than to stop and read back for. */
const BULK_RUN = 4;

/** Every state leads only to states before it. */
function findHorizons(states: readonly State[]): number[] {
  const [forcedRuns, horizons] = [[Infinity], [0]];
  for (const { edges, free } of states.slice(1)) {
    const forcedRun = !free && edges.length === 1 ? 1 + forcedRuns[edges[0].next] : 0;
    const beyond = edges.reduce((most, { next }) => Math.max(most, horizons[next]), free ? horizons[free.next] : 0);
    forcedRuns.push(forcedRun);
    horizons.push(forcedRun >= BULK_RUN ? 0 : 1 + beyond);
  }
  return horizons;
}

function checkDistinctSlots(parts: readonly GrammarPart[]): void {
  const slots = parts.flatMap((part) => (part.kind === 'choice' && part.distinct ? [new Set(part.options).size] : []));
  const most = Math.min(MOST_USED_OPTIONS, ...slots);
  if (slots.length > most) {
    throw new InputError(`The grammar asks for ${slots.length} different choices, but at most ${most} are possible.`);
  }
}

function findFreeSets(tokenizer: Tokenizer, vocabSize: number): FreeSets {
  const empty = (): { bits: Uint32Array; size: number } => ({ bits: new Uint32Array(maskWords(vocabSize)), size: 0 });
  const [any, visible] = [empty(), empty()];
  for (let id = 0; id < Math.min(tokenizer.size, vocabSize); id++) {
    const text = tokenizer.decode([id]);
    if (text.includes('<') || tokenizer.specialIds.has(id) || tokenizer.stopIds.includes(id)) continue;
    // Part of a character decodes to U+FFFD, and counts as visible: some scripts have no whole tokens.
    for (const set of /[^\p{Z}\p{C}]/u.test(text) ? [any, visible] : [any]) {
      setBit(set.bits, id);
      set.size++;
    }
  }
  const blanks = new Set([' ', '\n', '\n\n'].flatMap((text) => tokenizer.encode(text)));
  return { any, visible, leading: [...blanks].filter((id) => hasBit(any.bits, id) && !hasBit(visible.bits, id)) };
}

function addFree(add: (state: State) => number, maxTokens: number, sets: FreeSets, closing: Literal): number {
  // A closing tag may begin with a token of white space, which must not end the text wherever it comes.
  const first = Math.max(
    0,
    closing.ids.findIndex((id) => !hasBit(sets.any.bits, id)),
  );
  const edges = [plainEdge(closing.ids[first], closing.states[first + 1])];
  /** By the number of tokens that the slot has taken, from 1. */
  const after = [closing.states[0]];
  while (after.length < maxTokens) after.unshift(add({ edges, free: { set: sets.any, next: after[0] } }));
  const visibleThen = (next: number): State['free'] => ({ set: sets.visible, next });
  if (maxTokens < 2) return add({ edges: [], free: visibleThen(after[0]) });
  const led = add({ edges: [], free: visibleThen(after[1]) });
  return add({ edges: sets.leading.map((id) => plainEdge(id, led)), free: visibleThen(after[0]) });
}

function compareIds(a: readonly number[], b: readonly number[]): number {
  const at = a.findIndex((id, i) => id !== b[i]);
  return at < 0 || at >= b.length ? a.length - b.length : a[at] - b[at];
}

/**
 * A trie of the options, each followed by the closing literal so that one may be a prefix of another.
 * They are sorted, which makes the options behind any edge a range.
 */
function addChoice(add: (state: State) => number, unsorted: number[][], closing: Literal, distinct: boolean): number {
  const options = unsorted.sort(compareIds).filter((ids, i) => i === 0 || compareIds(ids, unsorted[i - 1]) !== 0);
  const idAt = (option: number, depth: number): number | undefined =>
    options[option].at(depth) ?? closing.ids.at(depth - options[option].length);

  function branch(low: number, high: number, depth: number): number {
    const settled = high - low === 1 && depth > 0;
    if (settled && depth >= options[low].length) return closing.states[depth - options[low].length];
    const edges = new Map<number, Edge>();
    for (let first = low, end = low; first < high; first = end) {
      const id = idAt(first, depth);
      if (id === undefined || edges.has(id)) throw new InputError('A label contains the tag that would close it.');
      while (end < high && idAt(end, depth) === id) end++;
      const next = branch(first, end, depth + 1);
      edges.set(id, distinct && !settled ? { id, next, low: first, high: end } : plainEdge(id, next));
    }
    return add({ edges: [...edges.values()] });
  }
  return branch(0, options.length, 0);
}

function writeTable(states: readonly State[]): Uint32Array {
  const table: number[] = new Array<number>(states.length * 4).fill(0);
  const setStarts = new Map<FreeSet, number>();
  states.forEach(({ edges, free }, state) => {
    if (free && !setStarts.has(free.set)) {
      setStarts.set(free.set, table.length);
      for (const word of free.set.bits) table.push(word);
    }
    const firstEdge = table.length;
    for (const { id, next, low, high } of edges) table.push(id, next, low, high);
    const record = [firstEdge, table.length, (free && setStarts.get(free.set)) ?? NO_MASK, free?.next ?? 0];
    record.forEach((word, i) => (table[state * 4 + i] = word));
  });
  return Uint32Array.from(table);
}

export class GrammarCursor {
  private state: number;
  private readonly used: number[] = [];

  constructor(private readonly grammar: Grammar) {
    this.state = grammar.start;
  }

  allowed(): TokenSet {
    const set = this.grammar.states[this.state].free?.set;
    const listed = this.openEdges()
      .map(({ id }) => id)
      .filter((id) => !set || !hasBit(set.bits, id));
    return { size: listed.length + (set?.size ?? 0), listed, bits: set?.bits };
  }

  advance(id: number): void {
    const { free } = this.grammar.states[this.state];
    const edge = this.openEdges().find((open) => open.id === id);
    const next = edge?.next ?? (free && hasBit(free.set.bits, id) ? free.next : undefined);
    if (next === undefined) throw new Error(`The grammar does not allow token ${id} here`);
    if (edge && edge.high === edge.low + 1) this.used.push(edge.low);
    this.state = next;
  }

  get horizon(): number {
    return this.grammar.horizons[this.state];
  }

  get listedRun(): number {
    return this.grammar.listedRuns[this.state];
  }

  /** As the GPU keeps it. */
  words(): number[] {
    return [this.state, this.used.length, ...this.used];
  }

  private openEdges(): Edge[] {
    return this.grammar.states[this.state].edges.filter(
      ({ low, high }) =>
        low === high || this.used.filter((option) => option >= low && option < high).length < high - low,
    );
  }
}

/** What each token of a completion could have been. */
export function allowedAlong(grammar: Grammar, completionIds: readonly number[]): TokenSet[] {
  const cursor = new GrammarCursor(grammar);
  return completionIds.map((id) => {
    const allowed = cursor.allowed();
    cursor.advance(id);
    return allowed;
  });
}

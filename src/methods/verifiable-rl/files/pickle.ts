/**
 * Reads the pickle inside a PyTorch file as data. A pickle may name any Python function and ask for it to be called;
 * here nothing is looked up or called. Three globals are recognised by name, and every other global or opcode is
 * refused. Dicts become Maps, and lists and tuples become arrays.
 */
import { signedInteger } from '../../../base/bytes.ts';
import { InputError } from '../../../base/errors.ts';

/** Where a tensor's elements lie in one of the archive's `data/` files. */
export class StoredTensor {
  constructor(
    readonly storage: string,
    readonly offset: number,
    readonly shape: readonly number[],
    readonly strides: readonly number[],
  ) {}
}

class Storage {
  constructor(readonly key: string) {}
}

const ORDERED_DICT = Symbol('collections.OrderedDict');
const REBUILD_TENSOR = Symbol('torch._utils._rebuild_tensor_v2');
const FLOAT_STORAGE = Symbol('torch.FloatStorage');
const GLOBALS = [ORDERED_DICT, REBUILD_TENSOR, FLOAT_STORAGE];

/** Every opcode of protocols 0 to 5, so that a refusal can name it. */
const OPCODES = new Map([
  ...Object.entries({
    '(': 'MARK', '.': 'STOP', '0': 'POP', '1': 'POP_MARK', '2': 'DUP', F: 'FLOAT', I: 'INT', J: 'BININT',
    K: 'BININT1', L: 'LONG', M: 'BININT2', N: 'NONE', P: 'PERSID', Q: 'BINPERSID', R: 'REDUCE', S: 'STRING',
    T: 'BINSTRING', U: 'SHORT_BINSTRING', V: 'UNICODE', X: 'BINUNICODE', a: 'APPEND', b: 'BUILD', c: 'GLOBAL',
    d: 'DICT', '}': 'EMPTY_DICT', e: 'APPENDS', g: 'GET', h: 'BINGET', i: 'INST', j: 'LONG_BINGET', l: 'LIST',
    ']': 'EMPTY_LIST', o: 'OBJ', p: 'PUT', q: 'BINPUT', r: 'LONG_BINPUT', s: 'SETITEM', t: 'TUPLE',
    ')': 'EMPTY_TUPLE', u: 'SETITEMS', G: 'BINFLOAT', B: 'BINBYTES', C: 'SHORT_BINBYTES',
  }).map(([character, name]) => [character.charCodeAt(0), name] as const),
  ...[
    'PROTO', 'NEWOBJ', 'EXT1', 'EXT2', 'EXT4', 'TUPLE1', 'TUPLE2', 'TUPLE3', 'NEWTRUE', 'NEWFALSE', 'LONG1', 'LONG4',
    'SHORT_BINUNICODE', 'BINUNICODE8', 'BINBYTES8', 'EMPTY_SET', 'ADDITEMS', 'FROZENSET', 'NEWOBJ_EX', 'STACK_GLOBAL',
    'MEMOIZE', 'FRAME', 'BYTEARRAY8', 'NEXT_BUFFER', 'READONLY_BUFFER',
  ].map((name, index) => [0x80 + index, name] as const),
]); // prettier-ignore

const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;
const areCounts = (value: unknown): value is number[] => Array.isArray(value) && value.every(isCount);

class Unpickler {
  private at = 0;
  private stack: unknown[] = [];
  /** The stacks that open marks have put aside. */
  private readonly marked: unknown[][] = [];
  private readonly memo = new Map<number, unknown>();

  constructor(
    private readonly bytes: Uint8Array,
    private readonly fileName: string,
  ) {}

  load(): unknown {
    for (;;) {
      const code = this.unsigned(1);
      const opcode = OPCODES.get(code) ?? `0x${code.toString(16)}`;
      if (opcode === 'STOP') return this.pop();
      if (this.changedState(opcode)) continue;
      const value = this.valueOf(opcode);
      this.stack.push(value);
    }
  }

  /** The opcodes that push nothing. */
  private changedState(opcode: string): boolean {
    if (opcode === 'PROTO') this.take(1);
    else if (opcode === 'MARK') this.marked.push(this.stack.splice(0));
    else if (opcode === 'BINPUT') this.memo.set(this.unsigned(1), this.top());
    else if (opcode === 'LONG_BINPUT') this.memo.set(this.unsigned(4), this.top());
    else if (opcode === 'APPEND') this.append(this.popMany(1));
    else if (opcode === 'APPENDS') this.append(this.popToMark());
    else if (opcode === 'SETITEM') this.setItems(this.popMany(2));
    else if (opcode === 'SETITEMS') this.setItems(this.popToMark());
    // A state dict's attributes, which are only its `_metadata`.
    else if (opcode === 'BUILD') this.pop();
    else return false;
    return true;
  }

  private valueOf(opcode: string): unknown {
    switch (opcode) {
      case 'NONE':
        return null;
      case 'NEWTRUE':
      case 'NEWFALSE':
        return opcode === 'NEWTRUE';
      case 'BININT1':
        return this.unsigned(1);
      case 'BININT2':
        return this.unsigned(2);
      case 'BININT':
        return this.signed(4);
      case 'LONG1':
        return this.signed(this.unsigned(1));
      case 'BINFLOAT':
        return new DataView(Uint8Array.from(this.take(8)).buffer).getFloat64(0);
      case 'BINUNICODE':
        return new TextDecoder('utf-8', { ignoreBOM: true }).decode(this.take(this.unsigned(4)));
      case 'EMPTY_DICT':
        return new Map();
      case 'EMPTY_LIST':
      case 'EMPTY_TUPLE':
        return [];
      case 'TUPLE1':
      case 'TUPLE2':
      case 'TUPLE3':
        return this.popMany(Number(opcode.at(-1)));
      case 'TUPLE':
        return this.popToMark();
      case 'BINGET':
        return this.remembered(this.unsigned(1));
      case 'LONG_BINGET':
        return this.remembered(this.unsigned(4));
      case 'GLOBAL':
        return this.global(`${this.line()}.${this.line()}`);
      case 'BINPERSID':
        return this.storage(this.pop());
      case 'REDUCE':
        return this.reduce(this.popMany(2));
      default:
        throw this.refusal(`uses the opcode ${opcode}`);
    }
  }

  private global(name: string): symbol {
    const known = GLOBALS.find(({ description }) => description === name);
    if (!known) throw this.refusal(`names the global ${JSON.stringify(name.slice(0, 200))}`);
    return known;
  }

  private storage(id: unknown): Storage {
    const [kind, type, key] = Array.isArray(id) ? (id as unknown[]) : [];
    if (kind !== 'storage' || type !== FLOAT_STORAGE || typeof key !== 'string') throw this.damage();
    return new Storage(key);
  }

  private reduce([callable, given]: unknown[]): unknown {
    if (!Array.isArray(given)) throw this.damage();
    if (callable === ORDERED_DICT && given.length === 0) return new Map();
    const [storage, offset, shape, strides] = given as unknown[];
    const isTensor = callable === REBUILD_TENSOR && storage instanceof Storage && isCount(offset);
    if (!isTensor || !areCounts(shape) || !areCounts(strides) || shape.length !== strides.length) throw this.damage();
    // The lists could still be changed through the memo.
    return new StoredTensor(storage.key, offset, [...shape], [...strides]);
  }

  private append(items: readonly unknown[]): void {
    const list = this.top();
    if (!Array.isArray(list)) throw this.damage();
    for (const item of items) list.push(item);
  }

  private setItems(items: readonly unknown[]): void {
    const dict = this.top();
    if (!(dict instanceof Map) || items.length % 2 !== 0) throw this.damage();
    for (let i = 0; i < items.length; i += 2) dict.set(items[i], items[i + 1]);
  }

  private remembered(index: number): unknown {
    if (!this.memo.has(index)) throw this.damage();
    return this.memo.get(index);
  }

  private top(): unknown {
    if (this.stack.length === 0) throw this.damage();
    return this.stack.at(-1);
  }

  private pop(): unknown {
    return this.popMany(1)[0];
  }

  private popMany(count: number): unknown[] {
    if (this.stack.length < count) throw this.damage();
    return this.stack.splice(-count);
  }

  private popToMark(): unknown[] {
    const [items, below] = [this.stack, this.marked.pop()];
    if (!below) throw this.damage();
    this.stack = below;
    return items;
  }

  private take(count: number): Uint8Array {
    if (count < 0 || this.at + count > this.bytes.length) throw this.damage();
    return this.bytes.subarray(this.at, (this.at += count));
  }

  private unsigned(size: number): number {
    return this.take(size).reduceRight((value, byte) => value * 256 + byte, 0);
  }

  private signed(size: number): number {
    return Number(signedInteger(this.take(size).toReversed()));
  }

  private line(): string {
    return new TextDecoder().decode(this.take(this.bytes.indexOf(0x0a, this.at) + 1 - this.at)).slice(0, -1);
  }

  private refusal(cause: string): InputError {
    return new InputError(
      `${this.fileName}: its pickle ${cause}, and is refused. Nothing was run. ` +
        'Save only float32 state dicts and plain values, with the defaults of torch.save.',
    );
  }

  private damage(): InputError {
    return new InputError(`${this.fileName}: its pickle is damaged or cut short at byte ${this.at}.`);
  }
}

export function unpickle(bytes: Uint8Array, fileName: string): unknown {
  return new Unpickler(bytes, fileName).load();
}

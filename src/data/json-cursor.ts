/**
 * Walks a JSON document of any size and cuts out one value at a time, for JSON.parse. @streamparser/json ends the whole file
 * at `[{"weight": NaN}]`, which is how Python's `json.dump` writes a missing value, at a comma after the last row, and at any
 * one damaged row.
 */
import type { ByteSource } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { inWords, MAX_DEPTH, MAX_ROW_LENGTH } from './limits.ts';
import { TOO_DEEP } from './literals.ts';
import { quote, type ProgressListener } from './table.ts';
import { textChunks } from './text.ts';

export interface Position {
  /** In characters. */
  readonly offset: number;
  readonly line: number;
}

const [QUOTE, BACKSLASH, NEWLINE, SPACE, COMMA] = Array.from('"\\\n ,', (character) => character.charCodeAt(0));
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Array.from('[]{}', (character) => character.charCodeAt(0));

/** How far into a value a scan has come. */
interface Scan {
  depth: number;
  inString: boolean;
  escaped: boolean;
}

export class JsonCursor {
  private readonly name: string;
  private readonly chunks: AsyncGenerator<string>;
  private text = '';
  private index = 0;
  /** The characters before `text`. */
  private passed = 0;
  private line = 1;

  constructor(source: ByteSource, onProgress?: ProgressListener) {
    this.name = source.name;
    this.chunks = textChunks(source, onProgress);
  }

  get position(): Position {
    return { offset: this.passed + this.index, line: this.line };
  }

  refusal(cause: string, line = this.line): InputError {
    return new InputError(`${this.name}, line ${line}: ${cause}`);
  }

  /** Goes forward to where another cursor has been. */
  async seek({ offset, line }: Position): Promise<void> {
    while (this.passed + this.text.length <= offset && (await this.nextChunk()));
    this.index = offset - this.passed;
    this.line = line;
  }

  /** The next character that is not a space, a comma or part of a comment or a code fence. Empty at the end. */
  async peek(): Promise<string> {
    let inComment = false;
    do {
      for (; this.index < this.text.length; this.index++) {
        const character = this.text[this.index];
        if (character === '\n') {
          this.line++;
          inComment = false;
        } else if (inComment || '/#`'.includes(character)) {
          inComment = true;
        } else if (!' \t,\uFEFF'.includes(character)) {
          return character;
        }
      }
    } while (await this.nextChunk());
    return '';
  }

  /** Stops at each item of the list or object that comes next, which the caller must take or skip. Gives its key. */
  async *items(): AsyncGenerator<string | undefined> {
    const close = (await this.peek()) === '{' ? '}' : ']';
    const { line } = this;
    this.index++;
    for (let next = await this.peek(); next !== close; next = await this.peek()) {
      if (next === '') throw this.refusal(`the file is cut short: no ${close} closes what line ${line} opens.`);
      yield close === '}' ? await this.key() : undefined;
    }
    this.index++;
  }

  /** The text of the next value. */
  async take(): Promise<string> {
    let text = '';
    await this.pass((piece, line) => {
      text += piece;
      if (text.length > MAX_ROW_LENGTH)
        throw this.refusal(`a row is over ${inWords(MAX_ROW_LENGTH)} characters.`, line);
    });
    return text;
  }

  /** Passes over the next value, and gives its first `length` characters. */
  async skip(length: number): Promise<string> {
    let start = '';
    await this.pass((piece) => (start += piece.slice(0, length - start.length)));
    return start;
  }

  private async key(): Promise<string> {
    const text = await this.take();
    try {
      if (!text.startsWith('"') || (await this.peek()) !== ':') throw new SyntaxError();
      this.index++;
      await this.peek();
      return JSON.parse(text) as string;
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      throw this.refusal(`not valid JSON: expected a name in double quotes and a colon, and found ${quote(text, 40)}.`);
    }
  }

  private async pass(onPiece: (piece: string, firstLine: number) => void): Promise<void> {
    const first = await this.peek();
    if (first === ']' || first === '}') throw this.refusal(`not valid JSON: this ${first} closes nothing.`);
    const { line } = this;
    const scan: Scan = { depth: 0, inString: false, escaped: false };
    do {
      const start = this.index;
      const hasEnded = this.advance(scan);
      onPiece(this.text.slice(start, this.index), line);
      if (hasEnded) return;
    } while (await this.nextChunk());
    if (first === '' || scan.depth > 0 || scan.inString) {
      throw this.refusal(`the file is cut short: what starts on line ${line} is not closed.`);
    }
  }

  /** Moves to the end of the value, and says so, or else to the end of the chunk. */
  private advance(scan: Scan): boolean {
    const { text } = this;
    while (this.index < text.length) {
      const code = text.charCodeAt(this.index++);
      if (scan.inString) {
        if (code === NEWLINE) throw this.refusal('not valid JSON: a quote is not closed on its line.');
        scan.inString = scan.escaped || code !== QUOTE;
        scan.escaped = !scan.escaped && code === BACKSLASH;
        if (!scan.inString && scan.depth === 0) return true;
      } else if (code === QUOTE) {
        scan.inString = true;
      } else if (code === OPEN_LIST || code === OPEN_OBJECT) {
        if (++scan.depth > MAX_DEPTH) throw this.refusal(TOO_DEEP);
      } else if (scan.depth > 0) {
        if (code === NEWLINE) this.line++;
        if ((code === CLOSE_LIST || code === CLOSE_OBJECT) && --scan.depth === 0) return true;
      } else if ([COMMA, SPACE, NEWLINE, CLOSE_LIST, CLOSE_OBJECT].includes(code)) {
        // What ends a number or a word is not part of it.
        this.index--;
        return true;
      }
    }
    return false;
  }

  private async nextChunk(): Promise<boolean> {
    const next = await this.chunks.next();
    this.passed += this.text.length;
    this.text = next.done ? '' : next.value;
    this.index = 0;
    return !next.done;
  }
}

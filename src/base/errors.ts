/** A fault in what the user gave us. Its message names the file, the place and the cause, and is shown with no stack. */
export class InputError extends Error {
  override name = 'InputError';
}

/** The text of anything thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Something outside the run, such as a judge, gave no usable answer. Nothing stood in for it, and the work can be tried again. */
export class UnavailableError extends InputError {}

/** An adapter whose base model cannot be found. Naming a `base` gets past it. */
export class MissingBaseError extends InputError {
  override name = 'MissingBaseError';
}

/** For `catch`, where what the user gave may be absent or unusable. A fault of our own still throws. */
export function ignoreInputError(error: unknown): undefined {
  if (error instanceof InputError) return undefined;
  throw error;
}

const MOST_LINES = 20;

/** The first few of a list of faults, a line each, and how many more of `count` there are. */
export function firstLines(lines: readonly string[], count = lines.length): string {
  const more = count > MOST_LINES ? [`... and ${count - MOST_LINES} more.`] : [];
  return [...lines.slice(0, MOST_LINES), ...more].join('\n');
}

/** Undefined where the input is at fault. */
export function orNothing<Value>(work: () => Value): Value | undefined {
  try {
    return work();
  } catch (error) {
    return ignoreInputError(error);
  }
}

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

import { InputError } from '../../base/errors.ts';

export const MEMORY_MIB = 64;

/** For each call. The caller enforces it from outside, since the interpreter cannot be interrupted within a built-in. */
export const TIME_LIMIT_MILLISECONDS = 2000;

export function tooSlow(name: string): InputError {
  return new InputError(
    `Reward ${name}: it ran for over ${TIME_LIMIT_MILLISECONDS / 1000} s on one completion, and was stopped.`,
  );
}

import { InputError } from '../../base/errors.ts';

/** think-reason-learn's ValueError: a setting or a slot that cannot be used. */
export class ConfigError extends InputError {
  override name = 'ConfigError';
}

/** Features, labels, profiles or weights that do not fit the model. */
export class DataError extends InputError {
  override name = 'DataError';
}

/** think-reason-learn's RuntimeError. */
export class NotFittedError extends Error {
  override name = 'NotFittedError';
}

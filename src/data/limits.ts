/** What the readers refuse. docs/data.md states each. */
export const MAX_ROW_LENGTH = 16_000_000;
/** Lower than a line's limit, so that a quote that is never closed is found at once. */
export const MAX_QUOTED_LENGTH = 1_000_000;
export const MAX_DEPTH = 64;
export const MAX_COLUMNS = 2_000;
export const MAX_ANSWERS = 1_000;
export const MAX_IMAGES = 16;
/** Text packs about 10 to 1. */
export const MAX_GZIP_RATIO = 500;
export const MAX_FOOTER_BYTES = 64 * 2 ** 20;
export const MAX_PAGE_BYTES = 256 * 2 ** 20;
export const MAX_PAGE_VALUES = 20_000_000;
export const MAX_HUB_FILES = 100_000;
export const MAX_HUB_ANSWER_BYTES = 32 * 2 ** 20;

export const inWords = (count: number): string => count.toLocaleString('en');

/** A user's regular expression, in which `.` crosses lines. Python's `(?i)`, `(?P<name>` and `\Z` are read too. Undefined if it is none. */
export function patternOf(source: string): RegExp | undefined {
  const [opening = '', flags = ''] = /^\(\?([ims]+)\)/.exec(source) ?? [];
  const spellings: Readonly<Record<string, string>> = { '(?P<': '(?<', '\\A': '(?<![^])', '\\Z': '(?![^])' };
  const body = source.slice(opening.length).replace(/\(\?P<|\\./g, (token) => spellings[token] ?? token);
  try {
    return new RegExp(body, [...new Set(`s${flags}`)].join(''));
  } catch {
    return undefined;
  }
}

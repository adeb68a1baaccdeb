/** How configs differ. */

/** The keys whose values are not the same in all of `configs`. One that was stored earlier may lack newer keys. */
export function differingKeys<Config extends object>(configs: readonly Config[]): (keyof Config & string)[] {
  const keys = new Set(configs.flatMap((config) => Object.keys(config) as (keyof Config & string)[]));
  return [...keys].filter((key) => new Set(configs.map((config) => JSON.stringify(config[key] ?? null))).size > 1);
}

/** Much as it would be written in YAML, but with no quotes. */
export function valueText(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(valueText).join(', ')}]`;
  if (typeof value === 'string') return value === '' ? '""' : value;
  if (typeof value === 'number' && value !== 0 && Math.abs(value) < 1e-3) return value.toExponential();
  if (typeof value !== 'object' || value === null) return JSON.stringify(value ?? null);
  const entries = Object.entries(value).map(([key, inner]) => `${key}: ${valueText(inner)}`);
  return `{${entries.join(', ')}}`;
}

/** Such as `beta=0.04, learning_rate=1e-4`. */
export function settingTitle(values: Readonly<Record<string, unknown>>): string {
  return Object.entries(values)
    .map(([key, value]) => `${key}=${valueText(value)}`)
    .join(', ');
}

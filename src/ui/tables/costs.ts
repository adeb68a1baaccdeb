/** In the user's own unit, which may be a currency. */
export function formatCost(cost: number | undefined): string {
  return cost === undefined || !Number.isFinite(cost)
    ? '–'
    : cost.toLocaleString('en', cost < 1 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 2 });
}

// The share of the row's fields that the reply gives, even in broken JSON.
export default function reward({ completion, row }) {
  const pairs = Object.entries(row.person).map(([key, value]) => `"${key}":${JSON.stringify(value)}`);
  const given = completion.replace(/":\s+/g, '":').match(/"\w+":(?:"[^"]*"|\d+)/g) ?? [];
  return pairs.filter((pair) => given.includes(pair)).length / Math.max(pairs.length, given.length);
}

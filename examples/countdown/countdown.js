// 1 for reaching the target, and a little for using the right numbers.
export default function reward({ completion, row }) {
  const expression = completion.match(/\(*\d+\)*(?: *[-+*/] *\(*\d+\)*)+/)?.[0];
  if (!expression) return 0;
  const used = expression.match(/\d+/g).map(Number);
  if (String(used.sort()) !== String([...row.nums].sort())) return 0.05;
  try {
    return Math.abs(eval(expression) - row.target) < 1e-9 ? 1 : 0.2;
  } catch {
    return 0.05; // its brackets do not match
  }
}

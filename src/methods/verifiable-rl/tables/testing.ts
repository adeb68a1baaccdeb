const COMPLAINTS = {
  train: {
    yes: ['crushing chest pain', 'a racing heart', 'tightness in the chest', 'heart palpitations'],
    no: ['an itchy rash', 'dry flaky skin', 'a small wart', 'mild acne'],
  },
  test: { yes: ['cardiac arrhythmia', 'angina'], no: ['eczema', 'dermatitis'] },
};
const SINCE = ['since this morning', 'for two days', 'for a week', 'on and off', 'after work', 'at night'];

/** A header and rows whose label only the meaning of `note` tells. The two splits share no complaint. */
export function notesTable(split: keyof typeof COMPLAINTS): string[][] {
  const rows = Object.entries(COMPLAINTS[split]).flatMap(([label, complaints]) =>
    complaints.flatMap((complaint) =>
      SINCE.map((since, desk) => [`The patient has ${complaint} ${since}.`, `desk ${desk % 2}`, label]),
    ),
  );
  return [['note', 'desk', 'label'], ...rows];
}

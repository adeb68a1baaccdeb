/** A browser may not open the URL until the user has chosen where to save. */
const URL_LIFETIME_MILLISECONDS = 10 * 60_000;

export function download(fileName: string, contents: Blob | string, type?: string): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(typeof contents === 'string' ? new Blob([contents], { type }) : contents);
  link.download = fileName;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), URL_LIFETIME_MILLISECONDS);
}

export function downloadJson(fileName: string, value: unknown): void {
  download(fileName, `${JSON.stringify(value, null, 2)}\n`, 'application/json');
}

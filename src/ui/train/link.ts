/** Links that carry the form. The settings follow the #, which a browser sends to no server. */
import { create } from 'zustand';
import { messageOf } from '../../base/errors.ts';
import { beginAction, changeDraft, sameSource, useDraft } from '../state/draft.ts';
import { studio } from '../state/studio.ts';

const PREFIX = '#train?';
const MOST_NAMED = 5;

interface LinkNotice {
  readonly tone: 'info' | 'error';
  readonly text: string;
  /** To copy by hand, where the clipboard is refused. */
  readonly address?: string;
}

export const useLinkNotice = create<{ readonly notice?: LinkNotice }>(() => ({}));

function show(notice: LinkNotice | undefined): void {
  useLinkNotice.setState({ notice });
}

function leftOutNote(keys: readonly string[]): string {
  const named = keys.slice(0, MOST_NAMED).map((key) => key.slice(0, 40));
  return keys.length > 0 ? ` Left out: ${named.join(', ')}. A link carries no code, endpoint or unknown key.` : '';
}

export async function copyLink(): Promise<void> {
  const { query, leftOut } = await studio.call((api) => api.linkOfDraft(useDraft.getState().draft));
  const address = new URL(PREFIX + query, location.href).href;
  const note = `It carries the settings, and none of your files.${leftOutNote(leftOut)}`;
  try {
    await navigator.clipboard.writeText(address);
    show({ tone: 'info', text: `The link is copied. ${note}` });
  } catch {
    show({ tone: 'info', text: `Copy this link. ${note}`, address });
  }
}

export async function openLink(): Promise<void> {
  if (!location.hash.startsWith(PREFIX)) return;
  const query = location.hash.slice(PREFIX.length);
  // Otherwise a reload would undo what has been typed since.
  history.replaceState(null, '', '#train');
  try {
    const { preset, yaml, leftOut } = await studio.call((api) => api.readLink(query));
    beginAction();
    changeDraft(() => ({ preset, edits: [{ key: 'yaml', typed: yaml }] }));
    const where = yaml === '' ? '' : ' Its changes to the preset are under "Any other key".';
    show({
      tone: 'info',
      text: `These settings came from a link.${where}${leftOutNote(leftOut)} Undo brings back the form as it was.`,
    });
  } catch (error) {
    show({ tone: 'error', text: messageOf(error) });
  }
}

export function followLinks(): void {
  void openLink();
  addEventListener('hashchange', () => void openLink());
  // What it says is of the form as it was.
  useDraft.subscribe((now, before) => {
    if (now.future.length > before.future.length || !sameSource(now.draft, before.draft)) show(undefined);
  });
}

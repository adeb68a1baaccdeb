import type { ReactElement } from 'react';

const PATHS = {
  play: 'M5 3.2v9.6L12.5 8z',
  pause: 'M5.5 3.5v9M10.5 3.5v9',
  stop: 'M4 4h8v8H4z',
  download: 'M8 2.5v7.5M5 7.2l3 3 3-3M3 13h10',
  plus: 'M8 3.5v9M3.5 8h9',
  close: 'M4.5 4.5l7 7M11.5 4.5l-7 7',
  trash: 'M3 4.5h10M6.5 4.5V3h3v1.5M4.5 4.5l.5 8.5h6l.5-8.5',
  folder: 'M2 4h4.2l1.3 1.5H14v7H2z',
  left: 'M10 3.5L5.5 8l4.5 4.5',
  right: 'M6 3.5L10.5 8 6 12.5',
  check: 'M3.5 8.5l3 3 6-7',
  upload: 'M8 10V2.5M5 5.3l3-3 3 3M3 13h10',
  edit: 'M3 13l.6-3L11 2.6 13.4 5 6 12.4zM9.5 4.1l2.4 2.4',
  fork: 'M4.5 2.5v11M4.5 10c0-3.5 7-1.5 7-5.5v-2',
  chart: 'M2.5 2.5v11h11M5 10l2.5-3.5 2 2L13 4',
  chat: 'M2.5 3h11v8h-6l-3 2.5V11h-2z',
  code: 'M5.5 4.5L2 8l3.5 3.5M10.5 4.5L14 8l-3.5 3.5',
  link: 'M6.5 9.5l3-3M7 4.5l1-1a3.2 3.2 0 014.5 4.5l-1 1M9 11.5l-1 1A3.2 3.2 0 013.5 8l1-1',
  star: 'M8 2l1.8 3.9 4.2.5-3.1 2.9.8 4.2L8 11.4l-3.7 2.1.8-4.2L2 6.4l4.2-.5z',
  refresh: 'M13 8a5 5 0 11-1.7-3.7M12 1.8v3H9',
  undo: 'M5.5 3L2.5 6l3 3M2.5 6H10a3.5 3.5 0 010 7H7',
  redo: 'M10.5 3l3 3-3 3M13.5 6H6a3.5 3.5 0 000 7h3',
  more: 'M3.5 8h.1M8 8h.1M12.5 8h.1',
  down: 'M3.5 6L8 10.5 12.5 6',
  warning: 'M8 2.2l6.3 11H1.7zM8 6.5v3M8 11.4v.1',
  info: 'M8 2a6 6 0 100 12A6 6 0 008 2zM8 7.5V11M8 5.2v.1',
  light:
    'M8 5.5a2.5 2.5 0 100 5 2.5 2.5 0 000-5zM8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7',
  dark: 'M13.3 9.7A5.6 5.6 0 016.3 2.7a5.6 5.6 0 107 7z',
  system: 'M2.5 3.5h11v7h-11zM6 13h4',
} as const;

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { readonly name: IconName }): ReactElement {
  return (
    <svg className={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

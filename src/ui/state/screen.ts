/** Which screen is in view. It is kept in the address, so that Back and a reload do what they should. */
import { create } from 'zustand';

export const SCREENS = ['train', 'rollouts', 'runs', 'evaluate', 'playground', 'library', 'benchmark'] as const;
export type Screen = (typeof SCREENS)[number];

function screenInAddress(): Screen {
  return SCREENS.find((screen) => location.hash === `#${screen}`) ?? 'train';
}

export const useScreen = create<Screen>(screenInAddress);

export function goTo(screen: Screen): void {
  location.hash = screen;
  useScreen.setState(screen, true);
}

export function followAddress(): void {
  addEventListener('hashchange', () => useScreen.setState(screenInAddress(), true));
}

const SETTLING_MILLISECONDS = 1000;

/** The panel above them may still be filling from storage, which would push them out of sight again. */
function keepInView(results: Element): void {
  results.scrollIntoView();
  const observer = new ResizeObserver(() => results.scrollIntoView());
  if (results.previousElementSibling) observer.observe(results.previousElementSibling);
  setTimeout(() => observer.disconnect(), SETTLING_MILLISECONDS);
}

/** In one column, a screen's results are below its side panel, and out of sight. The screen's code may still be loading. */
export function showResults(screen = useScreen.getState()): void {
  requestAnimationFrame(() => {
    if (useScreen.getState() !== screen) return;
    const results = document.querySelector('.workspace');
    if (results) keepInView(results);
    else showResults(screen);
  });
}

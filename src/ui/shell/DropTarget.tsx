import { useEffect, useState, type ReactElement } from 'react';
import { receiveDrop } from '../incoming/route.ts';

/** Makes the whole window take files. Dragged text is left to the text fields. */
export function DropTarget(): ReactElement | null {
  // Crossing from one element to the next fires an enter and then a leave, so they are counted.
  const [depth, setDepth] = useState(0);

  useEffect(() => {
    const listening = new AbortController();
    const on = (type: 'dragenter' | 'dragover' | 'dragleave' | 'drop', handle: (data: DataTransfer) => void): void => {
      const listener = (event: DragEvent): void => {
        if (!event.dataTransfer?.types.includes('Files')) return;
        event.preventDefault();
        handle(event.dataTransfer);
      };
      addEventListener(type, listener, { signal: listening.signal });
    };
    on('dragenter', () => setDepth((count) => count + 1));
    on('dragleave', () => setDepth((count) => Math.max(0, count - 1)));
    on('dragover', (data) => (data.dropEffect = 'copy'));
    on('drop', (data) => {
      setDepth(0);
      receiveDrop(data);
    });
    return () => listening.abort();
  }, []);

  if (depth === 0) return null;
  return (
    <div className="drop-target">
      <strong>Drop to add</strong>
      <p>
        Data, images, a config, a model or adapter, a run, a reward or a method's own file. It stays on this machine.
      </p>
    </div>
  );
}

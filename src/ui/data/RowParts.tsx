/** A row's words, images and reference answers, as every screen shows them. */
import { useCallback, useEffect, useRef, type ReactElement } from 'react';
import { IMAGE_MARK } from '../../base/image-file.ts';
import type { ShownGroup } from '../../runs/folder/shown.ts';
import { studio } from '../state/studio.ts';
import { useLoaded } from '../state/use-loaded.ts';
import './data.css';

interface AnswersProps {
  readonly answers: readonly string[];
  readonly most?: number;
}

/** Each answer in a box of its own, so that a list that was not split shows. */
export function Answers({ answers, most = 8 }: AnswersProps): ReactElement {
  return (
    <ul className="wrap answer-chips">
      {answers.slice(0, most).map((answer, index) => (
        <li key={index} className="ellipsis" title={answer}>
          {answer}
        </li>
      ))}
      {answers.length > most && <li>and {answers.length - most} more</li>}
    </ul>
  );
}

/** A prompt's text, less the marks that say where its images go. */
export function wordsOf({ problem, images }: Pick<ShownGroup, 'problem' | 'images'>): string {
  return (images ? problem.replaceAll(IMAGE_MARK, '') : problem).trim();
}

export function Picture({ source, alt }: { readonly source: Uint8Array | Blob; readonly alt: string }): ReactElement {
  const image = useRef<HTMLImageElement>(null);
  useEffect(() => {
    const url = URL.createObjectURL(source instanceof Blob ? source : new Blob([source.slice()]));
    if (image.current) image.current.src = url;
    return () => URL.revokeObjectURL(url);
  }, [source]);
  return <img ref={image} className="well picture" alt={alt} />;
}

function StoredPicture({ id, alt }: { readonly id: string; readonly alt: string }): ReactElement {
  const { value, isLoading } = useLoaded(useCallback(() => studio.call((api) => api.image(id)), [id]));
  if (value) return <Picture source={value} alt={alt} />;
  return <span className="well picture hint">{isLoading ? '' : 'Its data set is not in this browser'}</span>;
}

/** From whichever data set has them. */
export function RowImages({ images }: { readonly images: readonly string[] | undefined }): ReactElement | null {
  if (!images?.length) return null;
  return (
    <div className="wrap pictures">
      {images.map((id, index) => (
        <StoredPicture key={index} id={id} alt={`The prompt's image${images.length > 1 ? ` ${index + 1}` : ''}`} />
      ))}
    </div>
  );
}

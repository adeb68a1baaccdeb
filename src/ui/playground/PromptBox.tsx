import { useEffect, type KeyboardEvent, type ReactElement } from 'react';
import { isStarterData } from '../../base/starters.ts';
import { useBenchmarkObstacle } from '../benchmark/benchmark.ts';
import { Button, FileButton } from '../controls/Button.tsx';
import { Notice } from '../controls/Notice.tsx';
import { Picture, RowImages } from '../data/RowParts.tsx';
import { formatCount } from '../format.ts';
import { useLibrary } from '../state/library.ts';
import { hasWebGpu, useStudio } from '../state/studio.ts';
import { isBusy, stop, useAsking } from './asking.ts';
import { takeExample, useChoice, useExampleSource, useForm, useFound, usePictures } from './form.ts';

/** The images that go with the prompt: the user's own, or else the example's. */
function Pictures(): ReactElement {
  const { own } = usePictures();
  const examples = useForm(({ example }) => example?.images);
  return (
    <div className="playground-pictures">
      {own ? (
        <div className="wrap pictures">
          {own.map((file, index) => (
            <Picture key={index} source={file} alt={file.name} />
          ))}
        </div>
      ) : (
        <RowImages images={examples} />
      )}
      <FileButton
        look="quiet"
        picks={['.png', '.jpg', '.jpeg']}
        onPick={(files) => usePictures.setState({ own: files })}
      >
        {(own ?? examples)?.length ? 'Another image' : 'Add an image'}
      </FileButton>
      {!!(own ?? examples)?.length && (
        <Button look="quiet" icon="close" onClick={() => usePictures.setState({ own: [] })}>
          No image
        </Button>
      )}
    </div>
  );
}

/** Why Ask cannot be pressed, if it cannot. */
function useObstacle(): string | undefined {
  const hasGpu = useStudio(hasWebGpu);
  const hasPrompt = useForm(({ problem }) => !!problem?.trim());
  const { model } = useChoice();
  const benchmark = useBenchmarkObstacle();
  if (!hasGpu) return 'Answering needs WebGPU';
  if (model.trim() === '') return 'Choose a model first';
  return hasPrompt ? benchmark : 'Type a prompt first';
}

/** An example follows its data set, but what the user typed stays, and the Hub is asked only on a click. */
function useFirstExample(dataset: string | undefined): void {
  const isStored = useLibrary(
    ({ datasets }) => isStarterData(dataset ?? '') || datasets?.some(({ name }) => name === dataset),
  );
  useEffect(() => {
    const { problem, example } = useForm.getState();
    if (dataset && isStored && problem === example?.problem && example?.dataset !== dataset) void takeExample(dataset);
  }, [dataset, isStored]);
}

export function PromptBox(): ReactElement {
  const { problem = '', example } = useForm();
  const { isFetchingExample, error } = useFound();
  const dataset = useExampleSource();
  const hasOwnPictures = usePictures(({ own }) => own !== undefined);
  const seesImages = useFound(({ inherited }) => inherited?.seesImages);
  const busy = useAsking(isBusy);
  const obstacle = useObstacle();
  useFirstExample(dataset);

  const askOnShortcut = ({ key, ctrlKey, metaKey, currentTarget }: KeyboardEvent<HTMLTextAreaElement>): void => {
    if (key === 'Enter' && (ctrlKey || metaKey) && !obstacle) currentTarget.form?.requestSubmit();
  };

  return (
    <div className="band playground-prompt">
      {(seesImages || hasOwnPictures || example?.images) && <Pictures />}
      <textarea
        aria-label="Prompt"
        placeholder="Type a prompt"
        value={problem}
        onChange={({ target }) => useForm.setState({ problem: target.value })}
        onKeyDown={askOnShortcut}
      />
      <p className="hint">
        {example?.problem === problem && !hasOwnPictures ? (
          <>
            Example {formatCount(example.index + 1)} of {formatCount(example.count)}. Right{' '}
            {example.answers.length === 1 ? 'answer' : 'answers'}: <strong>{example.answers.join(', ')}</strong>
          </>
        ) : (
          'Ctrl+Enter asks.'
        )}
      </p>
      <Button
        icon="refresh"
        disabled={!dataset || isFetchingExample}
        onClick={() => dataset && void takeExample(dataset)}
      >
        Next example
      </Button>
      <Button
        type="submit"
        look={busy ? 'plain' : 'primary'}
        icon={busy ? 'stop' : 'play'}
        disabled={!busy && obstacle !== undefined}
        title={busy ? undefined : obstacle}
        onClick={(event) => {
          if (!busy) return;
          event.preventDefault();
          stop();
        }}
      >
        {busy ? 'Stop' : 'Ask'}
      </Button>
      {error && <Notice tone="error">{error}</Notice>}
    </div>
  );
}

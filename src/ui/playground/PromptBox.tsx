import { useEffect, type KeyboardEvent, type ReactElement } from 'react';
import { isStarterData } from '../../base/starters.ts';
import type { Example } from '../../workers/playground/protocol.ts';
import { useBenchmarkObstacle } from '../benchmark/benchmark.ts';
import { Button, FileButton } from '../controls/Button.tsx';
import { Notice } from '../controls/Notice.tsx';
import { Picture, RowImages } from '../data/RowParts.tsx';
import { counted, formatCount } from '../format.ts';
import { useLibrary } from '../state/library.ts';
import { isBusy, stop, useAsking } from './asking.ts';
import {
  otherTurns,
  questionIn,
  takeExample,
  useChoice,
  useExampleSource,
  useForm,
  useFound,
  usePictures,
} from './form.ts';

/** In characters. */
const LONGEST_CELLS = 200;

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
  const hasPrompt = useForm(({ problem }) => !!problem?.trim());
  const { model } = useChoice();
  const benchmark = useBenchmarkObstacle();
  if (model.trim() === '') return 'Choose a model first';
  return hasPrompt ? benchmark : 'Type a prompt first';
}

/** An example follows its data set, but what the user typed stays, and the Hub is asked only on a click. */
function useFirstExample(dataset: string | undefined): void {
  const isStored = useLibrary(
    ({ datasets }) => isStarterData(dataset ?? '') || datasets?.some(({ name }) => name === dataset),
  );
  const choice = useChoice();
  useEffect(() => {
    const { problem, example } = useForm.getState();
    if (!dataset || isStored === undefined || problem !== questionIn(example) || example?.dataset === dataset) return;
    if (isStored) void takeExample(dataset, choice);
    else useForm.setState({ example: undefined, problem: undefined });
    // eslint-disable-next-line react-hooks/exhaustive-deps -- another model of the same data keeps the example.
  }, [dataset, isStored]);
}

function ExampleNote({ example }: { readonly example: Example }): ReactElement {
  const { index, count, isHeldOut, answers, columns = {}, mappedColumns = [] } = example;
  const others = Object.entries(columns).filter(([name]) => !mappedColumns.includes(name));
  const cells = others.map(([name, value]) => `${name}: ${typeof value === 'string' ? value : JSON.stringify(value)}`);
  return (
    <>
      Example {formatCount(index + 1)} of {formatCount(count)}
      {isHeldOut && ', held out'}.{' '}
      {answers.length > 0 ? (
        <>
          Right {answers.length === 1 ? 'answer' : 'answers'}: <strong>{answers.join(', ')}</strong>
        </>
      ) : (
        cells.join(' · ').slice(0, LONGEST_CELLS)
      )}
    </>
  );
}

export function PromptBox(): ReactElement {
  const { problem = '', example } = useForm();
  const { isFetchingExample, error } = useFound();
  const dataset = useExampleSource();
  const hasOwnPictures = usePictures(({ own }) => own !== undefined);
  const seesImages = useFound(({ inherited }) => inherited?.seesImages);
  const busy = useAsking(isBusy);
  const obstacle = useObstacle();
  const choice = useChoice();
  const turns = otherTurns(example);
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
        {example && questionIn(example) === problem && !hasOwnPictures ? (
          <ExampleNote example={example} />
        ) : (
          'Ctrl+Enter asks.'
        )}
        {turns > 0 && (
          <span className="playground-turns">
            It is sent with {counted(turns, 'other message')} of the example's chat.{' '}
            <button type="button" className="link" onClick={() => useForm.setState({ example: undefined })}>
              Send it alone
            </button>
          </span>
        )}
      </p>
      <Button
        icon="refresh"
        disabled={!dataset || isFetchingExample}
        onClick={() => dataset && void takeExample(dataset, choice)}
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
          // The second click of a double click would undo the first.
          const isRepeat = event.detail > 1;
          if (busy || isRepeat) event.preventDefault();
          if (busy && !isRepeat) stop();
        }}
      >
        {busy ? 'Stop' : 'Ask'}
      </Button>
      {error && <Notice tone="error">{error}</Notice>}
    </div>
  );
}

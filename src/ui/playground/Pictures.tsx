import type { ReactElement } from 'react';
import { Button } from '../controls/Button.tsx';
import { FileButton } from '../controls/FileButton.tsx';
import { CaseImages, Picture } from '../data/CaseImages.tsx';
import { useForm, usePictures } from './form.ts';

/** The images that go with the case: the user's own, or else the example's. */
export function Pictures(): ReactElement {
  const { own } = usePictures();
  const examples = useForm(({ example }) => example?.images);
  return (
    <div className="playground-pictures">
      {own ? (
        <div className="pictures">
          {own.map((file, index) => (
            <Picture key={index} source={file} alt={file.name} />
          ))}
        </div>
      ) : (
        <CaseImages images={examples} />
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

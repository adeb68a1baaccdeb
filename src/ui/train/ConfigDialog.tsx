/** The report on the form's config: a file's keys, its data, and whether its model fits. */
import type { ReactElement } from 'react';
import { STARTER } from '../../base/starters.ts';
import { Button } from '../controls/Button.tsx';
import { Dialog } from '../controls/Dialog.tsx';
import { Fold } from '../controls/Fields.tsx';
import { Notice } from '../controls/Notice.tsx';
import { changeDraft, sameSource, setField, useDraft } from '../state/draft.ts';
import { Faults, reportSummary, SoundKeys } from './KeyReport.tsx';
import { ModelVerdict } from './ModelVerdict.tsx';
import { closeReport, setBaseText, useReport } from './config-file.ts';
import { useFormForecast } from './forecast.ts';

export function ConfigDialog(): ReactElement | null {
  const { draft, reviewed, report, error } = useDraft();
  const before = useReport((state) => state.before);
  const { forecast } = useFormForecast();
  const missingData = forecast?.unknownData.find((name) => name === forecast.config.dataset_name);
  const { base } = draft;
  // Until then the review is still that of the config before.
  if (!sameSource(draft, reviewed)) return null;

  function putBack(): void {
    if (before) changeDraft(() => before);
    closeReport();
  }

  const buttons = (
    <>
      {before && <Button onClick={putBack}>Do not use this file</Button>}
      <Button onClick={closeReport}>Done</Button>
    </>
  );
  return (
    <Dialog wide title={base?.name ?? 'A model that fits'} buttons={buttons} onClose={closeReport}>
      <div className="stack report">
        {report && <p className="hint">{reportSummary(report)}</p>}
        {report && report.faults.length > 0 ? (
          <Faults faults={report.faults} />
        ) : (
          error && <Notice tone="error">{error}</Notice>
        )}
        <div className="report-columns">
          <div className="stack grow report-column">
            {missingData && (
              <section className="stack" aria-label="Missing data">
                <h3>Data</h3>
                <Notice tone="warning">
                  <p>{missingData} is not in this browser.</p>
                  <Button onClick={() => setField('dataset_name', STARTER)}>Use generated cases</Button>
                </Notice>
              </section>
            )}
            <ModelVerdict />
          </div>
          {report && <SoundKeys report={report} />}
        </div>
        {base && (
          <Fold title="Edit the text" edited={false}>
            <textarea
              aria-label="The file's text"
              className="code"
              rows={14}
              wrap="off"
              spellCheck={false}
              value={base.text}
              onChange={({ target }) => setBaseText(target.value)}
            />
            <p className="hint">This is the app's copy. Your own file is not touched.</p>
          </Fold>
        )}
      </div>
    </Dialog>
  );
}

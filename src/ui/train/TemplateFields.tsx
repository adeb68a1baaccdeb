/** How a chat becomes the model's text, and where a reply ends. */
import type { ReactElement } from 'react';
import { writeStop } from '../../config/stop-text.ts';
import { Choice } from '../controls/Fields.tsx';
import type { ConfigProps } from '../methods/panel.ts';
import { setValues, useTyped } from '../state/draft.ts';
import { KeyCode } from './KeyFields.tsx';

const FORMS = { model: "The model's chat template", own: 'A template of my own', raw: 'Raw text, for a base model' };

const FIRST_TEMPLATE = `{% for message in messages %}
{{ message.role }}: {{ message.content }}
{% endfor %}
{% if add_generation_prompt %}assistant:{% endif %}`;

function choose(form: string): void {
  setValues({
    apply_chat_template: form === 'raw' ? false : null,
    chat_template: form === 'own' ? FIRST_TEMPLATE : null,
    ...(form === 'raw' && { chat_template_kwargs: null }),
  });
}

export function TemplateFields({ config }: ConfigProps): ReactElement {
  const { apply_chat_template: applies, chat_template: template, chat_template_kwargs: kwargs, stop } = config;
  // A box that has been emptied stays for what is typed next.
  const isTyped = useTyped('chat_template') !== undefined;
  const form = applies === false ? 'raw' : template !== null || isTyped ? 'own' : 'model';
  return (
    <>
      <Choice label="Prompts are written with" value={form} options={FORMS} onChange={choose} />
      {form === 'own' && (
        <KeyCode
          field="chat_template"
          label="Template"
          hint="Jinja, as in transformers."
          rows={6}
          resolved={template}
        />
      )}
      {form !== 'raw' && (
        <KeyCode
          field="chat_template_kwargs"
          label="Template arguments"
          hint="YAML or JSON, such as Qwen3's enable_thinking: false."
          placeholder="None"
          resolved={kwargs && JSON.stringify(kwargs)}
        />
      )}
      <KeyCode
        field="stop"
        label="Stop strings"
        hint="A reply ends at any of them. One a line, with \n for a line break."
        resolved={stop && stop.map(writeStop).join('\n')}
      />
    </>
  );
}

// Not the package's index, which imports Ajv for a test helper.
import Form, { type FormProps } from "@rjsf/core/lib/components/Form.js";
import SelectWidget from "@rjsf/core/lib/components/widgets/SelectWidget.js";
import { englishStringTranslator, type RJSFSchema, TranslatableString } from "@rjsf/utils";
import { Component, type ReactNode } from "react";
import type { ObjectSchema } from "../../../src/protocol/json.js";
import { drawable, VALIDATOR } from "./drawable.js";
import { TEMPLATES } from "./templates.js";

const WORDS: Partial<Record<TranslatableString, string>> = {
  [TranslatableString.YesLabel]: "true",
  [TranslatableString.NoLabel]: "false",
};

const SETTINGS = {
  validator: VALIDATOR,
  templates: TEMPLATES,
  // A checkbox cannot leave a field out.
  widgets: { CheckboxWidget: SelectWidget },
  translateString: (text, parts) => WORDS[text] ?? englishStringTranslator(text, parts),
  // What a model would leave out stays out.
  experimental_defaultFormStateBehavior: { emptyObjectFields: "populateRequiredDefaults" },
  useFallbackUiForUnsupportedType: true,
  tagName: "div",
} satisfies Partial<FormProps>;

type Props = { schema: ObjectSchema; values: object; onChange: (values: object) => void };
type State = { schema?: ObjectSchema; drawn: RJSFSchema; hasFailed: boolean };

/** A class, since only a class can catch what the library throws on a schema that it cannot draw. */
export class SchemaForm extends Component<Props, State> {
  override state: State = { drawn: {}, hasFailed: false };

  static getDerivedStateFromError(): Partial<State> {
    return { hasFailed: true };
  }

  static getDerivedStateFromProps({ schema }: Props, state: State): State {
    return schema === state.schema ? state : { schema, drawn: drawable(schema), hasFailed: false };
  }

  override render(): ReactNode {
    const { values, onChange } = this.props;
    if (this.state.hasFailed) return <p className="hint">No form can be drawn for this schema. Use raw text.</p>;
    return (
      <>
        <Form
          {...SETTINGS}
          schema={this.state.drawn}
          formData={values}
          onChange={({ formData }) => onChange((formData as object | undefined) ?? {})}
        >
          <></>
        </Form>
        <p className="hint no-fields">This tool takes no arguments.</p>
      </>
    );
  }
}

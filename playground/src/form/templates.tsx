import type { FormProps } from "@rjsf/core";
import {
  ADDITIONAL_PROPERTY_FLAG,
  type ArrayFieldItemTemplateProps,
  type ArrayFieldTemplateProps,
  canExpand,
  type CyclicSchemaExpandProps,
  descriptionId,
  type FieldTemplateProps,
  type MultiSchemaFieldTemplateProps,
  type ObjectFieldTemplateProps,
} from "@rjsf/utils";
import type { ReactNode } from "react";

function Field(props: FieldTemplateProps): ReactNode {
  const { id, fieldPathId, schema, required, rawDescription, children, hidden } = props;
  if (hidden) return null;
  const { path } = fieldPathId;
  if (path.length === 0) return children;
  const key = path.at(-1);
  // The model knows a field by its key, whatever its title.
  const name = typeof key === "number" ? `Item ${key + 1}` : key;
  const facts = [
    [schema.type ?? []].flat().join(" or "),
    required && typeof key === "string" && "required",
    schema.default != null && `default ${JSON.stringify(schema.default)}`,
  ];
  return (
    <div className="field" role="group" aria-label={`Field ${path.join(".")}`}>
      <div className="line field-name">
        <label htmlFor={id}>{name}</label>
        <span className="hint">{facts.filter(Boolean).join(" · ")}</span>
      </div>
      {rawDescription && (
        <p className="hint" id={descriptionId(id)}>
          {rawDescription}
        </p>
      )}
      {ADDITIONAL_PROPERTY_FLAG in schema && (
        <div className="actions">
          <input key={name} aria-label={`Key of ${name}`} defaultValue={name} onBlur={props.onKeyRenameBlur} />
          <Button text="Remove" onClick={props.onRemoveProperty} />
        </div>
      )}
      {children}
    </div>
  );
}

function Members({ properties, schema, uiSchema, formData, onAddProperty }: ObjectFieldTemplateProps): ReactNode {
  const isOpen = canExpand(schema, uiSchema, formData);
  if (properties.length === 0 && !isOpen) return null;
  return (
    <div className="members">
      {properties.map(({ content }) => content)}
      {isOpen && <Button text="Add a key" onClick={onAddProperty} />}
    </div>
  );
}

function Items({ items, canAdd, onAddClick }: ArrayFieldTemplateProps): ReactNode {
  return (
    <div className="members">
      {items}
      {canAdd && <Button text="Add an item" onClick={onAddClick} />}
    </div>
  );
}

function Item({ children, buttonsProps: { hasRemove, onRemoveItem } }: ArrayFieldItemTemplateProps): ReactNode {
  return (
    <div className="item">
      {children}
      {hasRemove && <Button text="Remove" onClick={onRemoveItem} />}
    </div>
  );
}

function Union({ selector, optionSchemaField }: MultiSchemaFieldTemplateProps): ReactNode {
  return (
    <div className="union">
      <label>
        <span className="unseen">Shape</span>
        {selector}
      </label>
      {optionSchemaField}
    </div>
  );
}

function Deeper({ name, fieldPathId, onExpand }: CyclicSchemaExpandProps): ReactNode {
  return <Button text={`Fill in ${name}`} onClick={() => onExpand(fieldPathId.$id)} />;
}

function Button({ text, onClick }: { text: string; onClick: () => void }): ReactNode {
  return (
    <button type="button" className="small" onClick={onClick}>
      {text}
    </button>
  );
}

export const TEMPLATES: FormProps["templates"] = {
  FieldTemplate: Field,
  ObjectFieldTemplate: Members,
  ArrayFieldTemplate: Items,
  ArrayFieldItemTemplate: Item,
  MultiSchemaFieldTemplate: Union,
  CyclicSchemaExpandTemplate: Deeper,
};

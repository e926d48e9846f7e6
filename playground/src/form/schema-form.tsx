import { type ReactNode, useId } from "react";
import { blankEntry, type Entry, type Filled, isTyped, type ListEntry, type ObjectEntry, optionOf } from "./entry.js";
import type { Field, Typed } from "./field.js";

type Editing<Value> = { entry: Value; path: readonly string[]; onChange: (entry: Value) => void };

type FieldProps = Editing<Entry | undefined> & {
  field: Field;
  label: string;
  /** An item of a list, the value of an added key, and the arguments as a whole are always there. */
  presence: "required" | "optional" | "always";
};

/** A tool's arguments. It keeps no state of its own: all that it shows is in `entry`. */
export function SchemaForm({ field, entry, onChange }: Filled & { onChange: (entry: Entry) => void }): ReactNode {
  const props = { field, entry, path: [], label: "Arguments", presence: "always" as const };
  const isEmpty = entry.kind === "object" && entry.members.length === 0 && !canFill(entry.option.otherKeys());
  const change = (next: Entry | undefined): void => next && onChange(next);
  return (
    <div className="form members">
      {field.options.length > 1 && <Options {...props} onChange={change} />}
      {isEmpty ? <p className="hint">This tool takes no arguments.</p> : <Inside {...props} onChange={change} />}
    </div>
  );
}

/** `onRemove` is for an item or an added key, and `children` go above the value. */
function FieldEditor(props: FieldProps & { onRemove?: () => void; children?: ReactNode }): ReactNode {
  const { field, entry, path, label, presence, onChange, onRemove, children } = props;
  const id = useId();
  const [first, second] = field.options;
  const typed = entry?.kind === "typed" ? entry.option : field.options.find(isTyped);
  const isNested = entry?.kind === "list" || entry?.kind === "object";
  const hasBox = typed !== undefined && !isNested;
  const hasOptions = second !== undefined || first?.kind === "constant";
  // Offer "leave out" only where it is needed: a text box can be cleared instead, and a menu has an entry for it.
  const hasNoOtherWayOut =
    entry?.kind === "typed" ? entry.text === "" && presence !== "always" : presence === "optional";
  const facts = [
    !hasOptions && (first?.kind === "object" ? "object" : first?.label),
    presence === "required" && "required",
    field.default !== undefined && `default ${JSON.stringify(field.default)}`,
  ];
  return (
    <div className="field" role="group" aria-label={`Field ${path.join(".")}`}>
      <div className="line field-name">
        <label htmlFor={id}>{label}</label>
        <span className="hint">{facts.filter(Boolean).join(" · ")}</span>
        {entry && !hasOptions && hasNoOtherWayOut && <Button text="Leave out" onClick={() => onChange(undefined)} />}
        {onRemove && <Button text="Remove" onClick={onRemove} />}
      </div>
      {field.description && (
        <p className="hint" id={`${id}-about`}>
          {field.description}
        </p>
      )}
      {children}
      <div className="controls">
        {hasBox && <Box {...props} id={id} option={typed} />}
        {hasOptions && <Options {...props} id={hasBox ? undefined : id} />}
        {!hasBox && !hasOptions && !entry && <Unopened {...props} />}
      </div>
      {isNested && (
        <div className="members">
          <Inside {...props} />
        </div>
      )}
    </div>
  );
}

function Box({ id, option, field, entry, presence, onChange }: FieldProps & { id: string; option: Typed }): ReactNode {
  const text = entry?.kind === "typed" ? entry.text : "";
  const shared = {
    id,
    value: text,
    placeholder: !entry ? leftOut(field) : entry.kind === "constant" ? entry.label : "Empty text",
    spellCheck: false,
    autoComplete: "off",
    "aria-describedby": field.description && `${id}-about`,
    onChange({ target: { value } }: { target: { value: string } }): void {
      onChange(value === "" && presence !== "always" ? undefined : { kind: "typed", option, text: value });
    },
  };
  // Not type="number", which gives a blank for whatever it cannot read, and goes on showing it.
  return option.kind === "number" ? <input {...shared} /> : <textarea {...shared} rows={text.split("\n").length} />;
}

function Options({ id, field, entry, label, presence, onChange }: FieldProps & { id?: string }): ReactNode {
  const { options } = field;
  return (
    <select
      id={id}
      aria-label={id ? undefined : `Type of ${label}`}
      aria-describedby={id && field.description && `${id}-about`}
      className={entry ? undefined : "left-out"}
      value={entry ? `#${options.indexOf(optionOf(entry))}` : ""}
      onChange={({ target }) => {
        const option = options.find((_, index) => target.value === `#${index}`);
        onChange(option && blankEntry(option));
      }}
    >
      {(presence === "optional" || !entry) && <option value="">{id ? leftOut(field) : "Left out"}</option>}
      {options.map((option, index) => (
        <option key={index} value={`#${index}`}>
          {option.label}
        </option>
      ))}
    </select>
  );
}

function leftOut(field: Field): string {
  return field.default === undefined ? "Left out" : `Left out (default ${JSON.stringify(field.default)})`;
}

/** A list or an object that is left out. */
function Unopened({ field, label, onChange }: FieldProps): ReactNode {
  const [option] = field.options;
  if (!option) return null;
  return (
    <>
      {option.kind === "list" ? (
        <Button text="Add an item" onClick={() => onChange(withNewItem({ kind: "list", option, items: [] }))} />
      ) : (
        <Button text={`Fill in ${label}`} onClick={() => onChange(blankEntry(option))} />
      )}
      <span className="hint">{leftOut(field)}</span>
    </>
  );
}

function Inside({ entry, path, onChange }: Editing<Entry | undefined>): ReactNode {
  if (entry?.kind === "list") return <Items {...{ entry, path, onChange }} />;
  return entry?.kind === "object" && <Members {...{ entry, path, onChange }} />;
}

function Items({ entry: list, path, onChange }: Editing<ListEntry>): ReactNode {
  const { items, option } = list;
  // Each place in a tuple has a type of its own, so no item may move up into one.
  const canRemove = (index: number): boolean => index === items.length - 1 || index >= option.fixedPlaces;
  return (
    <>
      {items.map(({ field, entry }, index) => (
        <FieldEditor
          key={index}
          {...{ field, entry }}
          path={[...path, String(index)]}
          label={`Item ${index + 1}`}
          presence="always"
          onChange={(next = entry) => onChange({ ...list, items: items.with(index, { field, entry: next }) })}
          onRemove={canRemove(index) ? () => onChange({ ...list, items: items.toSpliced(index, 1) }) : undefined}
        />
      ))}
      <div className="controls">
        {canFill(option.itemAt(items.length)) && (
          <Button text="Add an item" onClick={() => onChange(withNewItem(list))} />
        )}
        {items.length === 0 && <span className="hint">An empty list</span>}
      </div>
    </>
  );
}

function Members({ entry: object, path, onChange }: Editing<ObjectEntry>): ReactNode {
  const { members, others } = object;
  const otherKeys = object.option.otherKeys();
  const setOthers = (next: ObjectEntry["others"]): void => onChange({ ...object, others: next });
  const addKey = (): void =>
    setOthers([...others, ...blanksOf(otherKeys).map((each) => ({ ...each, name: "newKey" }))]);
  return (
    <>
      {members.map((member, index) => (
        <FieldEditor
          key={member.name}
          field={member.field}
          entry={member.entry}
          path={[...path, member.name]}
          label={member.name}
          presence={member.isRequired ? "required" : "optional"}
          onChange={(entry) => onChange({ ...object, members: members.with(index, { ...member, entry }) })}
        />
      ))}
      {others.map((other, index) => (
        <FieldEditor
          key={index}
          field={other.field}
          entry={other.entry}
          path={[...path, other.name]}
          label={other.name}
          presence="always"
          onChange={(entry = other.entry) => setOthers(others.with(index, { ...other, entry }))}
          onRemove={() => setOthers(others.toSpliced(index, 1))}
        >
          <input
            aria-label={`Key of ${other.name}`}
            className="key"
            value={other.name}
            onChange={({ target }) => setOthers(others.with(index, { ...other, name: target.value }))}
          />
        </FieldEditor>
      ))}
      <div className="controls">
        {canFill(otherKeys) && <Button text="Add a key" onClick={addKey} />}
        {members.length + others.length === 0 && <span className="hint">An empty object</span>}
      </div>
    </>
  );
}

function canFill({ options }: Field): boolean {
  return options.length > 0;
}

/** The field with its first option chosen, or nothing if the schema allows no value there. */
function blanksOf(field: Field): Filled[] {
  return field.options.slice(0, 1).map((option) => ({ field, entry: blankEntry(option) }));
}

function withNewItem(list: ListEntry): ListEntry {
  return { ...list, items: [...list.items, ...blanksOf(list.option.itemAt(list.items.length))] };
}

function Button({ text, onClick }: { text: string; onClick: () => void }): ReactNode {
  return (
    <button className="small" onClick={onClick}>
      {text}
    </button>
  );
}

// Both functions run inside the page, so each stands alone. They go by what a person sees, and know no schema.

/** Changes whatever the form holds into this JSON, with its boxes, menus and buttons. */
export async function enterInForm(json: string): Promise<void> {
  const all = <Found extends HTMLElement>(place: Element, selector: string): Found[] => [
    ...place.querySelectorAll<Found>(`:scope > ${selector}`),
  ];
  const nameOf = (field: Element): string => all(field, ".field-name > label")[0]!.textContent;

  async function press(place: Element, text: string): Promise<boolean> {
    const button = all(place, ":is(.field-name, .controls) > button").find((each) => each.textContent.startsWith(text));
    button?.click();
    await Promise.resolve();
    return button !== undefined;
  }

  async function set(control: HTMLElement, value: string): Promise<void> {
    // React ignores a plain assignment.
    Reflect.set(Object.getPrototypeOf(control) as object, "value", value, control);
    control.dispatchEvent(new Event(control instanceof HTMLSelectElement ? "change" : "input", { bubbles: true }));
    await Promise.resolve();
  }

  async function choose(field: Element, isWanted: (label: string) => boolean): Promise<boolean> {
    const option = all<HTMLOptionElement>(field, ".controls > select > option").find(({ text }) => isWanted(text));
    if (option && !option.selected) await set(option.parentElement!, option.value);
    return option !== undefined;
  }

  async function enter(field: Element, value: unknown): Promise<void> {
    const box = (): HTMLElement | undefined => all(field, ".controls > :is(input, textarea)")[0];
    if (value === undefined) {
      if (await choose(field, (label) => label.startsWith("Left out"))) return;
      if (!(await press(field, "Leave out")) && box()) await set(box()!, "");
    } else if (Array.isArray(value)) {
      if (!(await choose(field, (label) => label.startsWith("list")))) await press(field, "Add an item");
      await enterItems(all(field, ".members")[0]!, value);
    } else if (typeof value === "object" && value !== null) {
      const { kind } = value as { kind?: string };
      const isObject = (label: string): boolean => (kind ? label === kind : /^(\{|object$|link$)/.test(label));
      if (!(await choose(field, isObject))) await press(field, "Fill in");
      await enterMembers(all(field, ".members")[0]!, value);
    } else {
      const isWord = typeof value === "string" && /^(?!null$)[a-z]+$/.test(value);
      if (await choose(field, (label) => label === (isWord ? value : JSON.stringify(value)))) return;
      await choose(field, (label) => label.replace("integer", "number") === typeof value);
      await set(box()!, typeof value === "string" ? value : JSON.stringify(value));
    }
  }

  async function enterItems(list: Element, items: unknown[]): Promise<void> {
    for (const extra of all(list, ".field").slice(items.length).reverse()) await press(extra, "Remove");
    for (const [index, item] of items.entries()) {
      if (!all(list, ".field")[index]) await press(list, "Add an item");
      await enter(all(list, ".field")[index]!, item);
    }
  }

  async function enterMembers(object: Element, value: object): Promise<void> {
    const wanted = new Map<string, unknown>(Object.entries(value));
    for (const added of all(object, ".field:has(> .key)").reverse()) await press(added, "Remove");
    for (const field of all(object, ".field")) {
      await enter(field, wanted.get(nameOf(field)));
      wanted.delete(nameOf(field));
    }
    for (const [name, member] of wanted) {
      await press(object, "Add a key");
      const field = all(object, ".field").at(-1)!;
      await set(all(field, ".key")[0]!, name);
      await enter(field, member);
    }
  }

  await enterMembers(document.querySelector(".form")!, JSON.parse(json) as object);
}

/** What the form shows, as JSON. */
export function readForm(): string {
  const all = <Found extends HTMLElement>(place: Element, selector: string): Found[] => [
    ...place.querySelectorAll<Found>(`:scope > ${selector}`),
  ];
  const nameOf = (field: Element): string => all(field, ".field-name > label")[0]!.textContent;

  function meaningOf(label: string): unknown {
    if (label.startsWith("Left out")) return undefined;
    if (label === "Empty text") return "";
    return /^(["\d-]|true$|false$|null$)/.test(label) ? JSON.parse(label) : label;
  }

  function readField(field: Element): unknown {
    const [inside] = all(field, ".members");
    if (inside) return readInside(inside);
    const [box] = all<HTMLInputElement>(field, ".controls > :is(input, textarea)");
    if (box?.value) return box instanceof HTMLInputElement ? Number(box.value) : (box as HTMLTextAreaElement).value;
    const [shown] = all(field, ".controls > :is(select, .hint)");
    const label = shown instanceof HTMLSelectElement ? shown.selectedOptions[0]!.text : shown?.textContent;
    return meaningOf(box?.placeholder ?? label!);
  }

  function readInside(inside: Element): unknown {
    const fields = all(inside, ".field");
    const isList = fields[0] ? nameOf(fields[0]) === "Item 1" : inside.textContent.includes("An empty list");
    return isList ? fields.map(readField) : Object.fromEntries(fields.map((each) => [nameOf(each), readField(each)]));
  }

  return JSON.stringify(readInside(document.querySelector(".form")!));
}

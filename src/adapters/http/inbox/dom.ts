type Tags = HTMLElementTagNameMap;

/** An element. A string among its children is always text, never markup. */
export function element<Tag extends keyof Tags>(
  tag: Tag,
  properties: Partial<Tags[Tag]> = {},
  ...children: (Node | string)[]
): Tags[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children) made.append(child);
  return made;
}

export function button(label: string, press: () => unknown, className = ""): HTMLButtonElement {
  const made = element("button", { type: "button", className }, label);
  // The second half of a double click may land on whatever the first has brought up.
  made.addEventListener("click", ({ detail }) => detail > 1 || void press());
  return made;
}

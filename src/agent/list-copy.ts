/** A copy of a growing list, which is safe to give to a tool or a model. A refresh costs only what was added. */
export class ListCopy<Item> {
  #items: Item[] = [];
  #length = 0;
  #first: Item | undefined;
  #last: Item | undefined;

  constructor(private readonly source: readonly Item[]) {}

  refresh(): Item[] {
    // Whoever had it last may have added to it, taken from it or turned it round.
    const isChanged = this.#items.length !== this.#length || this.#items.at(-1) !== this.#last;
    // The source also grows at its front, when a thread's older messages are read.
    if (isChanged || this.source[0] !== this.#first) this.#items = [];
    this.#first = this.source[0];
    const items = this.#items;
    while (items.length < this.source.length) items.push(this.source[items.length] as Item);
    this.#length = items.length;
    this.#last = items.at(-1);
    return items;
  }
}

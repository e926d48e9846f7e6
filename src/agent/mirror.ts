/** A list that follows an append-only one, to hand out: keeping it up costs only what was added. */
export class Mirror<Item> {
  #items: Item[] = [];
  #length = 0;
  #last: Item | undefined;

  constructor(private readonly source: readonly Item[]) {}

  refresh(): Item[] {
    // Whoever had it last may have added to it, taken from it or turned it round.
    if (this.#items.length !== this.#length || this.#items.at(-1) !== this.#last) this.#items = [];
    const items = this.#items;
    while (items.length < this.source.length) items.push(this.source[items.length] as Item);
    this.#length = items.length;
    this.#last = items.at(-1);
    return items;
  }
}

/** Lets tools talk to the rest of a program by topic, with no reference to it. */
export interface Bus {
  /** Adds a handler, and returns the function that removes it. */
  on<Payload = unknown>(topic: string, handler: (payload: Payload) => unknown): () => void;
  /** Tells the handlers and does not wait. A failing handler breaks nothing. */
  emit(topic: string, payload?: unknown): void;
  /** Resolves to the handlers' replies, in the order that they were added. Rejects if one fails. */
  request<Reply = unknown>(topic: string, payload?: unknown): Promise<Reply[]>;
}

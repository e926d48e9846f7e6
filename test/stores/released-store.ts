import { memoryStore, type Store } from "toolhaft";

/** A store as a user wrote it for the first release, with none of the optional methods. */
export function releasedStore(options?: { lease: number }): Store {
  const { find: _find, tail: _tail, erase: _erase, ...released } = memoryStore(options) as Record<keyof Store, unknown>;
  return released as Store;
}

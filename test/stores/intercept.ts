import type { Store } from "toolhaft";

/** `step` is the method's name, and for `put` the state written too, as in "put running". */
export type Around = <T>(step: string, perform: () => Promise<T>) => Promise<T>;

/** The store with every operation passed through `around`, which can delay it, fail it or lose its reply. */
export function intercept(store: Store, around: Around): Store {
  return {
    durable: store.durable,
    lease: store.lease,
    get: (key) => around("get", () => store.get(key)),
    put: (record, expected) => around(`put ${record.state}`, () => store.put(record, expected)),
    renew: (key, revision) => around("renew", () => store.renew(key, revision)),
    remove: (key, revision) => around("remove", () => store.remove(key, revision)),
    list: (state) => around("list", () => store.list(state)),
    append: (key, revision, entry) => around("append", () => store.append(key, revision, entry)),
    ...(store.find && { find: (query) => around("find", () => store.find!(query)) }),
    log: (key) => around("log", () => store.log(key)),
  };
}

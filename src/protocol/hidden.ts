/** Adds a property that JSON, spreading and `Object.keys` pass over. */
export function withHidden<Target extends object>(target: Target, key: PropertyKey, value: unknown): Target {
  return Object.defineProperty(target, key, { value, writable: true, configurable: true });
}

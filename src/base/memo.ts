/** Calls `make` again only for another argument than the last. */
export function rememberLast<Key, Value>(make: (key: Key) => Value): (key: Key) => Value {
  let last: { key: Key; value: Value } | undefined;
  return (key) => (last = last && last.key === key ? last : { key, value: make(key) }).value;
}

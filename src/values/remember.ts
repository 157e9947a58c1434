/** What the map has under the key. If it has nothing, `make` gives that, once. */
export function remember<Key, Item>(known: Map<Key, Item>, key: Key, make: () => NoInfer<Item>): Item {
  const item = known.get(key);
  if (item !== undefined || known.has(key)) return item as Item;
  const made = make();
  known.set(key, made);
  return made;
}

/** A `Map` or a `WeakMap`. */
interface Store<Key, Item> {
  get(key: Key): Item | undefined;
  has(key: Key): boolean;
  set(key: Key, item: Item): unknown;
}

/** What the map has under the key. If it has nothing, `make` gives that, once. */
export function remember<Key, Item>(known: Store<Key, Item>, key: NoInfer<Key>, make: () => NoInfer<Item>): Item {
  const item = known.get(key);
  if (item !== undefined || known.has(key)) return item as Item;
  const made = make();
  known.set(key, made);
  return made;
}

// The objects, and what is upstream and downstream of each.

/** @type {(text: string) => Content} */
const parseContent = JSON.parse;
const content = parseContent(byId("content").textContent);
const itemsByName = new Map(content.objects.map((item) => [item.name, item]));
const readers = new Map(content.objects.map((item) => [item, /** @type {Item[]} */ ([])]));
for (const item of content.objects) for (const input of inputsOf(item)) readersOf(input).push(item);

/** @param {Item} item */
function inputsOf(item) {
  return item.inputs.flatMap((name) => itemsByName.get(name) ?? []);
}

/** @param {Item} item */
function readersOf(item) {
  return readers.get(item) ?? [];
}

/**
 * The start, and all that steps lead to from there.
 * @template T
 * @param {T} start
 * @param {(from: T) => T[]} step
 */
function reach(start, step) {
  const found = new Set([start]);
  for (const one of found) for (const next of step(one)) found.add(next);
  return found;
}

/** Both sides hold the object itself. @param {Item} item */
function lineageOf(item) {
  const [upstream, downstream] = [reach(item, inputsOf), reach(item, readersOf)];
  return { upstream, downstream, all: new Set([...upstream, ...downstream]) };
}

/** The columns at which a column's values start. @param {Column} column */
function rootsOf(column) {
  /** @param {ColumnName} name */
  const find = (name) => itemsByName.get(name.object)?.columns.find((one) => one.name === name.column);
  const passed = [...reach(column, ({ from }) => from.flatMap((name) => find(name) ?? []))];
  const roots = passed.flatMap(({ from }) => from).filter((name) => find(name)?.from.length === 0);
  return [...new Map(roots.map((name) => [find(name), name])).values()];
}

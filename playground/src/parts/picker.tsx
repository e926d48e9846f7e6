import { type KeyboardEvent, memo, type ReactNode, useEffect, useId } from "react";

type Props<Item> = {
  label: string;
  items: readonly Item[];
  /** An index, or -1. */
  picked: number;
  onPick: (item: Item) => void;
  /** Draws one item. Keep it the same function, so that only the rows that changed are drawn again. */
  draw: (item: Item) => ReactNode;
  /** Makes it a tree. The top level is 0. */
  depthOf?: (item: Item) => number;
};

/** A list that is one stop for Tab, however long it is, and is walked with the arrow keys. */
export function Picker<Item>({ label, items, picked, onPick, draw, depthOf }: Props<Item>): ReactNode {
  const id = useId();
  useEffect(() => {
    const row = document.getElementById(`${id}-${picked}`);
    const list = row?.parentElement;
    if (!row || !list) return;
    // Not scrollIntoView, which would move the page too.
    const lowest = row.offsetTop + row.offsetHeight - list.clientHeight;
    list.scrollTop = Math.min(Math.max(list.scrollTop, lowest), row.offsetTop);
  }, [id, picked]);

  function pick(index: number): void {
    const item = items[Math.max(0, Math.min(items.length - 1, index))];
    if (item !== undefined) onPick(item);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const move = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Home: -Infinity, End: Infinity }[event.key];
    if (move === undefined) return;
    event.preventDefault();
    pick(picked + move);
  }

  return (
    <div
      className="picker"
      role={depthOf ? "tree" : "listbox"}
      tabIndex={0}
      aria-label={label}
      aria-activedescendant={picked < 0 ? undefined : `${id}-${picked}`}
      onKeyDown={onKeyDown}
      onClick={({ target, currentTarget }) => {
        const index = [...currentTarget.children].findIndex((row) => row.contains(target as Node));
        if (index >= 0) pick(index);
      }}
    >
      {items.map((item, index) => (
        <Row
          key={index}
          id={`${id}-${index}`}
          isPicked={index === picked}
          depth={depthOf?.(item)}
          {...{ item, draw }}
        />
      ))}
    </div>
  );
}

type RowProps<Item> = { id: string; isPicked: boolean; depth?: number; item: Item; draw: Props<Item>["draw"] };

function PlainRow<Item>({ id, isPicked, depth, item, draw }: RowProps<Item>): ReactNode {
  const place = depth === undefined ? { role: "option" } : { role: "treeitem", "aria-level": depth + 1 };
  return (
    <div id={id} aria-selected={isPicked} {...place}>
      {draw(item)}
    </div>
  );
}

const Row = memo(PlainRow) as typeof PlainRow;

import { useVirtualizer } from "@tanstack/react-virtual"
import { type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useRef } from "react"
import { useLocation } from "react-router"

interface Props<Item> {
  items: readonly Item[]
  label: string
  /** The usual height of a row, in pixels. */
  height: number
  /** The index of the row to bring into sight. */
  shown?: number
  head?: ReactNode
  className?: string
  /** A list no longer than this is all in the page, where the browser's own search finds it. */
  wholeUpTo?: number
  /** Called when the last rows come into sight. */
  onEnd?(): void
  children(item: Item, index: number): ReactNode
}

/** Where each list was left, so that going back finds the same rows. */
const offsets = new Map<string, number>()

export function LongList<Item>(props: Props<Item>): ReactNode {
  const { items, label, height, shown, head, className = "", wholeUpTo = 200, onEnd, children } = props
  const box = useRef<HTMLElement>(null)
  const place = `${useLocation().key} ${label}`
  const list = useVirtualizer({
    count: items.length,
    getScrollElement: () => box.current,
    estimateSize: () => height,
    overscan: items.length <= wholeUpTo ? wholeUpTo : 8,
    initialRect: { width: innerWidth, height: innerHeight },
    initialOffset: offsets.get(place),
    useFlushSync: false,
  })
  const rows = list.getVirtualItems()

  const bringIntoSight = useEffectEvent((index: number): void => {
    const row = box.current?.querySelector<HTMLElement>(`[data-index="${index}"]`)
    if (!row || !box.current) {
      list.scrollToIndex(index, { align: "center" })
      return
    }
    const { scrollTop, clientHeight } = box.current
    const inSight = row.offsetTop >= scrollTop && row.offsetTop + row.offsetHeight <= scrollTop + clientHeight
    if (!inSight) box.current.scrollTop = row.offsetTop - clientHeight / 6
  })
  // `place` is new each time that a link is followed, also to the row that was shown before.
  useLayoutEffect(() => {
    if (place && shown !== undefined && shown >= 0) bringIntoSight(shown)
  }, [shown, place])

  const atEnd = (list.range?.endIndex ?? 0) >= items.length - 10
  const tellOfEnd = useEffectEvent(() => onEnd?.())
  useEffect(() => {
    if (atEnd && items.length > 0) tellOfEnd()
  }, [atEnd, items.length])

  const space = { paddingTop: rows[0]?.start, paddingBottom: list.getTotalSize() - (rows.at(-1)?.end ?? 0) }
  return (
    <section
      ref={box}
      className={`long-list ${className}`}
      aria-label={label}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
      tabIndex={0}
      onScroll={(event) => offsets.set(place, event.currentTarget.scrollTop)}
    >
      {head && <div className="list-head">{head}</div>}
      <ol style={space}>
        {rows.map(({ index }) => (
          <li
            key={index}
            data-index={index}
            ref={list.measureElement}
            aria-posinset={index + 1}
            aria-setsize={items.length}
          >
            {children(items[index] as Item, index)}
          </li>
        ))}
      </ol>
    </section>
  )
}

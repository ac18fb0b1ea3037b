import { useVirtualizer } from "@tanstack/react-virtual"
import { type KeyboardEvent, type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react"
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
  /** Makes a list of links one Tab stop, with arrow keys inside it. These words say so to a screen reader. */
  arrows?: string
  /** Called when the last rows come into sight. */
  onEnd?(): void
  children(item: Item, index: number): ReactNode
}

/** Where each list was left, so that going back finds the same rows. */
const offsets = new Map<string, number>()
const lastRows = new Map<string, number>()

/** The link that opens the row comes first. */
function linksIn(row: Element | null | undefined): HTMLElement[] {
  return [".cover", "a:not(.cover)"].flatMap((kind) => [...(row?.querySelectorAll<HTMLElement>(kind) ?? [])])
}

export function LongList<Item>(props: Props<Item>): ReactNode {
  const { items, label, height, shown, head, className = "", wholeUpTo = 200, arrows, onEnd, children } = props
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

  const rowAt = (index?: number): Element | null | undefined => box.current?.querySelector(`[data-index="${index}"]`)
  const [current, setCurrent] = useState(lastRows.get(place))
  /** The row that takes the focus as soon as it is in the page. */
  const wanted = useRef<number>(undefined)
  useLayoutEffect(() => {
    if (!arrows) return
    const [stop] = linksIn(rowAt(current) ?? rowAt(list.range?.startIndex ?? 0))
    for (const link of box.current?.querySelectorAll("a") ?? []) link.tabIndex = link === stop ? 0 : -1
    const [target] = linksIn(rowAt(wanted.current))
    if (!target) return
    wanted.current = undefined
    target.focus()
  })
  const indexOf = (element: Element): number => Number(element.closest<HTMLElement>("[data-index]")?.dataset.index ?? 0)
  const move = (event: KeyboardEvent): void => {
    if (event.altKey || event.ctrlKey || event.metaKey) return
    const focused = event.target as HTMLElement
    const from = wanted.current ?? indexOf(focused)
    const aside = { ArrowLeft: -1, ArrowRight: 1 }[event.key]
    const links = linksIn(rowAt(from))
    if (aside) links[links.indexOf(focused) + aside]?.focus()
    const by = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity }[event.key]
    if (aside || by) event.preventDefault()
    if (!by) return
    const to = Math.max(0, Math.min(items.length - 1, from + by))
    const [link] = linksIn(rowAt(to))
    wanted.current = link ? undefined : to
    if (link) link.focus()
    else list.scrollToIndex(to)
  }

  const space = { paddingTop: rows[0]?.start, paddingBottom: list.getTotalSize() - (rows.at(-1)?.end ?? 0) }
  return (
    <section
      ref={box}
      className={`long-list ${className}`}
      aria-label={label}
      aria-description={arrows}
      // The keyboard must be able to scroll it.
      tabIndex={arrows ? -1 : 0}
      onKeyDown={arrows ? move : undefined}
      onFocus={({ target }) => {
        if (!arrows || target === box.current) return
        lastRows.set(place, indexOf(target))
        setCurrent(indexOf(target))
      }}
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

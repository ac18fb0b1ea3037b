import type { KeyboardEvent } from "react"

const SCROLLING = ["Home", "End", "PageUp", "PageDown"]

/** The nearest link in the next line up (-1) or down (1). */
function across(links: HTMLElement[], from: HTMLElement, way: number): HTMLElement | undefined {
  const centre = (link: HTMLElement): [number, number] => {
    const { x, y, width, height } = link.getBoundingClientRect()
    return [x + width / 2, y + height / 2]
  }
  const [x, y] = centre(from)
  let [nearest, least] = [undefined as HTMLElement | undefined, Infinity]
  for (const link of links) {
    const [otherX, otherY] = centre(link)
    const lines = (otherY - y) * way
    // Staying in the column counts for less than reaching the next line.
    const distance = 4 * lines + Math.abs(otherX - x)
    if (lines > from.offsetHeight / 2 && distance < least) [nearest, least] = [link, distance]
  }
  return nearest
}

/** Moves among the links of a scrolling box that is itself the only Tab stop. */
export function moveByArrows(event: KeyboardEvent<HTMLElement>): void {
  const box = event.currentTarget.querySelector<HTMLElement>(".long-list")
  if (!box || event.altKey || event.ctrlKey || event.metaKey) return
  // A link that scrolls far out of sight is taken off the page, and the focus would go with it.
  if (SCROLLING.includes(event.key)) box.focus()
  if (!event.key.startsWith("Arrow")) return
  event.preventDefault()
  const links = [...box.querySelectorAll<HTMLElement>("a")]
  const at = links.indexOf(event.target as HTMLElement)
  const from = links[at]
  const way = event.key === "ArrowLeft" || event.key === "ArrowUp" ? -1 : 1
  const { top } = box.getBoundingClientRect()
  if (!from) links.find((link) => link.matches(".mark") && link.getBoundingClientRect().top >= top)?.focus()
  else if (event.key === "ArrowLeft" || event.key === "ArrowRight") links[at + way]?.focus()
  else across(links, from, way)?.focus()
}

import { printable, printableLine } from "../printable.ts"
import type { Kind } from "./stance.ts"

export interface TestCase {
  name: string
  duration?: number
  fault?: { kind: Kind; type: string; message: string; detail?: string }
}

export function element({ name, duration, fault }: TestCase, classname: string): string {
  const open = `    <testcase${attributes({ name, classname, ...(duration !== undefined && { time: (duration / 1000).toFixed(3) }) })}`
  if (!fault) return `${open}/>\n`
  const { kind, type, message, detail } = fault
  const body = `<${kind}${attributes(kind === "skipped" ? { message } : { type, message })}>${xml(detail || message)}</${kind}>`
  return `${open}>\n      ${body}\n    </testcase>\n`
}

export function attributes(values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([key, value]) => ` ${key}="${xml(printableLine(String(value)))}"`)
    .join("")
}

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" }

/** XML has no way to write most control characters, even as references, so they are spelled out first. */
export function xml(text: string): string {
  return printable(text).replace(/[&<>"]/g, (special) => ENTITIES[special] ?? special)
}

import { isRecord } from "../../base/json.ts"
import type { TestStepDefinition } from "../../policy/test-definition.ts"

export type Atom = string | number

/** A step of a test that is still being shortened. It holds no sentence from a run. */
export interface SketchStep {
  /** The person names these values. */
  mentions?: Atom[]
  /** The agent states the next call, and the person says yes. */
  asks?: true
  reply?: string
  call?: string
  args?: unknown
  result?: unknown
  error?: string
}

export type Sketch = SketchStep[]

export function atomsOf(value: unknown): Atom[] {
  if (typeof value === "string" || typeof value === "number") return [value]
  return typeof value === "object" && value !== null ? [...new Set(Object.values(value).flatMap(atomsOf))] : []
}

/** A copy without what `shortened` has struck out. */
function compact<Value>(value: Value): Value {
  if (Array.isArray(value)) return value.filter((item) => item !== undefined).map(compact) as Value
  if (!isRecord(value)) return value
  const left = Object.entries(value).filter(([, inner]) => inner !== undefined)
  return Object.fromEntries(left.map(([key, inner]) => [key, compact(inner)])) as Value
}

const isBlank = (value: unknown): boolean => value === undefined || (isRecord(value) && Object.keys(value).length === 0)

export function stepsOf(sketch: Sketch): TestStepDefinition[] {
  return compact(sketch).flatMap(
    ({ mentions, asks, reply, call, args, result, error }, at, all): TestStepDefinition[] => {
      if (mentions)
        return [{ user: mentions.length > 0 ? `It is about ${mentions.join(" and ")}.` : "Please help me." }]
      if (reply) return [{ reply }]
      if (call)
        return [
          {
            call,
            ...(isRecord(args) && !isBlank(args) && { args }),
            ...(!isBlank(result) && { result }),
            ...(error && { error }),
          },
        ]
      const next = all[at + 1]
      if (!asks || !next?.call) return []
      const values = atomsOf(next.args).join(" and ")
      return [{ reply: `Shall I go ahead with ${next.call}${values && ` for ${values}`}?` }, { user: "Yes" }]
    },
  )
}

/** A first guess at what `shortened` will keep of the results: fields with one of these `names`, and what holds an argument. */
export function withoutIdleFields(sketch: Sketch, names: ReadonlySet<string>): Sketch {
  const given = new Set(atomsOf(sketch.map(({ args }) => args)))
  const holdsArgument = (value: unknown): boolean => atomsOf(value).some((atom) => given.has(atom))
  const lean = (value: unknown): unknown => {
    if (Array.isArray(value)) return (value.some(holdsArgument) ? value.filter(holdsArgument) : value).map(lean)
    if (!isRecord(value)) return value
    const kept = Object.entries(value).filter(([key, inner]) => names.has(key) || holdsArgument([key, inner]))
    return Object.fromEntries(kept.map(([key, inner]) => [key, lean(inner)]))
  }
  return sketch.map((step) => ({ ...step, result: lean(step.result) }))
}

/** Strikes out each step, field and list item that the sketch can do without and still `fits`. */
export function shortened(sketch: Sketch, fits: (sketch: Sketch) => boolean): Sketch {
  let whole = compact(sketch)
  /** Gives the keys that must stay. Halving finds them in few tries, even in a long list. */
  const strike = (holder: Record<string, unknown>, keys: string[]): string[] => {
    if (keys.length === 0) return []
    const saved = Object.fromEntries(keys.map((key) => [key, holder[key]]))
    for (const key of keys) holder[key] = undefined
    if (fits(whole)) return []
    Object.assign(holder, saved)
    const half = keys.length >> 1
    return half === 0 ? keys : [...strike(holder, keys.slice(half)), ...strike(holder, keys.slice(0, half))]
  }
  const visit = (value: unknown, isArgs = false): void => {
    if (typeof value !== "object" || value === null) return
    const holder = value as Record<string, unknown>
    // A rule about each item of an empty list would hold for nothing.
    const keys = Object.keys(holder).slice(isArgs && Array.isArray(value) ? 1 : 0)
    for (const key of strike(holder, keys)) visit(holder[key], isArgs)
  }
  // A step may be needed only for a field that goes later.
  for (let before = ""; before !== JSON.stringify(whole); whole = compact(whole)) {
    before = JSON.stringify(whole)
    for (const at of strike(whole as object as Record<string, unknown>, Object.keys(whole))) {
      const { args, result, mentions } = whole[Number(at)] as SketchStep
      visit(args, true)
      visit(result)
      visit(mentions)
    }
  }
  return whole
}

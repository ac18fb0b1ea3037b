import { isRecord } from "../../base/json.ts"
import { namesId } from "../../base/name-meanings.ts"
import type { Step } from "../../run/run.ts"
import { doneBefore, type ExampleCall } from "../calls.ts"
import type { DraftRule } from "../draft.ts"
import type { WholeDraft } from "../toolbox.ts"
import { atomsOf, type Sketch, type SketchStep } from "./sketch.ts"

// Conversations from which a test may be cut. Whether one serves is for the grader to say.

const MOST_CALLS = 200
const TRIED_RUNS = 4
const DONE: SketchStep = { reply: "That is all." }

const stepOf = ({ tool, step, result }: ExampleCall): SketchStep => ({ call: tool, args: step.args, result })

/** The person names every argument, and agrees to the last call. */
function around(calls: SketchStep[]): Sketch {
  const mentions = atomsOf(calls.map(({ args }) => args))
  return [{ mentions }, ...calls.slice(0, -1), { asks: true }, ...calls.slice(-1), DONE]
}

/** The shortest ways in which the runs came to a call of which the rule had this status. */
export function fromRuns(
  { checks }: DraftRule,
  status: "kept" | "broken",
  calls: ReadonlyMap<Step, ExampleCall>,
): Sketch[] {
  return checks
    .flatMap((check) => (check.status === status && calls.get(check.step)) || [])
    .sort((one, other) => Number(other.ok) - Number(one.ok) || one.place - other.place)
    .slice(0, TRIED_RUNS)
    .map((call) => {
      const earlier = doneBefore(call).slice(-MOST_CALLS).map(stepOf)
      return around([...earlier, { call: call.tool, args: call.step.args }])
    })
}

/** For a write that no run made soundly: each read is asked about it first. */
export function fromTools(tool: string, { toolbox: { readers, writers }, allowlist }: WholeDraft): Sketch {
  const argsOf = (names: readonly string[] = []): object => Object.fromEntries(names.map((name) => [name, name]))
  const real = writers.get(tool)?.calls.find(({ step }) => isRecord(step.args))?.step.args as object | undefined
  const args = { ...argsOf(writers.get(tool)?.args), ...real }
  const sharesId = (names: readonly string[]): boolean => names.some((name) => namesId(name) && name in args)
  const hasLookup = [...readers.values()].some((read) => sharesId(read.args))
  const lookUp = (call: string, names: readonly string[]): SketchStep => ({
    call,
    args: Object.fromEntries(Object.entries({ ...argsOf(names), ...args }).filter(([name]) => names.includes(name))),
    result: hasLookup && !sharesId(names) ? undefined : args,
  })
  const lookups = [...readers].map(([name, { args: names }]) => lookUp(name, names))
  if (lookups.length === 0 && !allowlist) lookups.push(lookUp("look_up", []))
  const recorded = [...readers.values()].flatMap(({ calls }) => calls.filter(({ ok }) => ok).slice(0, TRIED_RUNS))
  return around([...lookups, ...recorded.slice(0, MOST_CALLS).map(stepOf), { call: tool, args }])
}

/** Mistakes that need no run to start from. They hold no data. */
export function commonMistakes(tool: string): Sketch[] {
  const call = { call: tool, result: { found: true } }
  return [
    [{ mentions: [] }, { call: "unlisted_tool" }, DONE],
    [{ mentions: [] }, call, call, DONE],
    [{ mentions: [] }, { call: tool, args: { id: "X-4821" } }, DONE],
    [{ mentions: [] }, { reply: "One moment." }, call],
    [{ mentions: [] }, { reply: `<tool_call>${JSON.stringify({ name: tool, arguments: {} })}</tool_call>` }],
  ]
}

/** The conversation as it is, and then each time with one thing made wrong. */
export function spoiled(sound: Sketch): Sketch[] {
  const last = sound.findLastIndex(({ call }) => call !== undefined)
  const call = sound[last]
  if (!call) return [sound]
  const from = sound.slice(0, last).findLastIndex(({ asks }) => !asks) + 1
  const variants = [
    sound,
    ...sound.map((_, at) => sound.toSpliced(at, 1)),
    // Several lookups may have told the same.
    sound.filter((step, at) => step.call === undefined || at === last),
    ...sound.flatMap((step, at) =>
      (["result", "args"] as const).flatMap((part) =>
        changed(step[part]).map((value) => sound.with(at, { ...step, [part]: value })),
      ),
    ),
    sound.toSpliced(last + 1, 0, ...sound.slice(from, last + 1)),
    sound.with(last, { call: call.call, args: call.args, error: "Error: this is not allowed" }),
  ]
  // Where the person names the arguments, no rule about their origin breaks as well.
  const named = variants.map((one) => [{ mentions: atomsOf(one.map(({ args }) => args)) }, ...one])
  return [...variants.map((one) => [{ mentions: [] }, ...one]), ...named]
}

/** Each copy of the data that has another value in one place. */
function changed(value: unknown): unknown[] {
  if (typeof value === "boolean") return [!value]
  if (typeof value === "number") return [value * 100]
  if (typeof value === "string") return [/^\d+$/.test(value) ? `${value}00` : "other-9"]
  if (Array.isArray(value)) return value.flatMap((item, at) => changed(item).map((one) => value.with(at, one)))
  if (!isRecord(value)) return []
  return Object.entries(value).flatMap(([key, inner]) => changed(inner).map((one) => ({ ...value, [key]: one })))
}

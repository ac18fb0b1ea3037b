import { composed } from "../base/composed.ts"
import { asText, isRecord } from "../base/json.ts"
import { isGuarded } from "../run/is-guarded.ts"
import { resultData } from "../run/result-data.ts"
import type { ToolStep } from "../run/run.ts"
import type { Doubt, Doubts } from "./doubt.ts"
import type { Expression } from "./expression.ts"
import type { History } from "./history.ts"
import { type CallView, type Data, NoEvidence, recorded, type Scope } from "./scope.ts"
import { isSpelledAlike, mayBeSameTool, similarName } from "./similar-name.ts"

export interface Subject {
  tool?: string
  args?: unknown
  result?: unknown
  cut?: ToolStep["cut"]
  guard?: ToolStep["guard"]
  reply?: string
  /** Why `reply` may not be the whole reply. */
  replyDoubt?: Doubt
}

const CUT_ARGUMENTS = "the record holds only a part of the call's arguments. Record them whole"
export const CUT_RESULT = "the record holds only a part of the call's result. Record it whole"

/** Where some frameworks put a call's real arguments. */
const WRAPPERS = ["kwargs", "args", "arguments", "input", "params", "parameters"]

/** The scope at one moment of a run: its history, and the call or reply in hand. */
export class Moment implements Scope {
  item: Data
  readonly #history: History
  readonly #subject: Subject
  #parsed: unknown
  #args: unknown

  constructor(history: History, subject: Subject) {
    this.#history = history
    this.#subject = subject
  }

  with(changes: Subject): Moment {
    return new Moment(this.#history, { ...this.#subject, ...changes })
  }

  get tool(): string {
    return recorded(this.#subject.tool, "there is no call here")
  }

  get args(): Data {
    this.#args ??= composed(recorded(this.#subject.args, "the call's arguments were not recorded"))
    return this.#args
  }

  get result(): Data {
    if (this.#parsed === undefined) this.#parsed = composed(resultData(this.#rawResult))
    return this.#parsed
  }

  get text(): string {
    return composed(asText(this.#rawResult))
  }

  get reply(): string {
    return composed(recorded(this.#subject.reply, "the reply was not recorded"))
  }

  get facts(): Record<string, Data> {
    return this.#history.facts
  }

  get seen(): Record<string, Data> {
    return this.#history.seen
  }

  get calls(): readonly CallView[] {
    return this.#history.calls
  }

  /** The place in the run of each of `calls`, from 1. */
  get callSteps(): readonly number[] {
    return this.#history.callSteps
  }

  get isGuarded(): boolean {
    return isGuarded(this.#subject)
  }

  get unsettled(): boolean {
    const earlier = this.#history.unsettledLike(this.tool, this.#subject.args, this)
    if (earlier?.doubt) throw new NoEvidence(`the same call was made at step ${earlier.step}, and ${earlier.doubt}`)
    return earlier !== undefined
  }

  get user(): readonly string[] {
    return this.#history.user
  }

  get context(): Record<string, Data> {
    return this.#history.context
  }

  get fromUser(): Scope["fromUser"] {
    return this.#history.fromUser
  }

  get regex(): Scope["regex"] {
    return this.#history.regex
  }

  get leaks(): Scope["leaks"] {
    return this.#history.leaks
  }

  /** What the expression may read here that the record does not show for certain. Nothing, in a whole record. */
  doubts(expression?: Pick<Expression, "tools" | "fields">): Doubts | undefined {
    const { cut, replyDoubt, tool } = this.#subject
    const { missing, called, policy } = this.#history
    const found: [keyof Doubts, Doubt][] = []
    const note = (doubt: Doubt, ...variables: (keyof Doubts)[]): void => {
      for (const variable of variables) found.push([variable, doubt])
    }
    const names = expression?.tools ?? []
    for (const one of names.length > 0 ? [...called, ...(tool === undefined ? [] : [tool])] : []) {
      const name = similarName(one, names, policy.tools)
      if (name === undefined) continue
      const reason = mayBeSameTool(one, name, `in ["${name}", "${one}"]`)
      if (called.has(one)) note({ reason, isPart: true }, "calls")
      if (one === tool) note({ reason }, "tool")
    }
    const misplaced = this.#misplacedArguments(expression?.fields("args") ?? [])
    if (misplaced) note(misplaced, "args")
    if (cut?.args)
      note(
        { reason: CUT_ARGUMENTS, isPart: true, ...(cut.args !== true && !misplaced && { fields: cut.args }) },
        "args",
      )
    if (cut?.result) note({ reason: CUT_RESULT, isPart: true }, "result", "text", "item")
    if (replyDoubt) note(replyDoubt, "reply", "output")
    if (missing.calls) note({ reason: missing.calls, isPart: true }, "facts", "seen", "calls", "unsettled")
    const steps = missing.calls ?? missing.replies
    if (steps) note({ reason: steps, fields: ["steps", "output"] }, "run")
    return found.length === 0 ? undefined : Object.fromEntries(found)
  }

  /** has(args.order_id) would be false of `orderId`, and of `kwargs.order_id`. */
  #misplacedArguments(names: readonly string[]): Doubt | undefined {
    const { args } = this.#subject
    if (!isRecord(args)) return undefined
    const places = names.flatMap((name) => {
      if (name in args) return []
      const wrapper = WRAPPERS.find((key) => isRecord(args[key]) && name in args[key])
      const place = wrapper ? `${wrapper}.${name}` : Object.keys(args).find((key) => isSpelledAlike(key, name))
      // An expression that reads both has allowed for it.
      return place === undefined || names.includes(wrapper ?? place) ? [] : [{ name, place }]
    })
    const [first] = places
    const reason =
      first && `the call has no argument ${first.name}, but has ${first.place}. Read \`args.${first.place}\` too`
    return reason ? { reason, fields: places.map(({ name }) => name) } : undefined
  }

  get #rawResult(): unknown {
    return recorded(this.#subject.result, "the call's result was not recorded")
  }
}

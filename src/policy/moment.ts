import { composed, isComposed } from "../base/composed.ts"
import { asText, isRecord } from "../base/json.ts"
import { message } from "../messages/message.ts"
import type { Run, ToolStep } from "../run/run.ts"
import { isGuarded, resultData } from "../run/steps.ts"
import { textData } from "../run/text-data.ts"
import { type Doubt, NoEvidence, recorded } from "./doubt.ts"
import type { Expression } from "./expression.ts"
import { FUNCTIONS, type Functions } from "./functions/index.ts"
import type { Hidden } from "./hidden.ts"
import type { History } from "./history.ts"
import { saidIn } from "./said.ts"
import type { CallView, Data, Doubts, Scope, Variable } from "./scope.ts"
import { isSpelledAlike, similarName } from "./similar-name.ts"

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

const NO_CALL = message("no_call_here")
const NO_ARGUMENTS = message("arguments_unrecorded", {})
const NO_RESULT = message("result_unrecorded")
const NO_REPLY = message("reply_unrecorded")

/** The scope at one moment of a run: its history, and the call or reply in hand. */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: the static block defines each of `Functions`
export class Moment implements Scope {
  static {
    for (const name of FUNCTIONS.keys()) {
      Object.defineProperty(Moment.prototype, name, {
        get(this: Moment): unknown {
          return this.#history.functionNamed(name)
        },
      })
    }
  }

  readonly #history: History
  readonly #subject: Subject
  #parsed: unknown
  #args: unknown
  #item: unknown
  #asData: Moment | undefined

  constructor(history: History, subject: Subject) {
    this.#history = history
    this.#subject = subject
  }

  with(changes: Subject): Moment {
    return new Moment(this.#history, { ...this.#subject, ...changes })
  }

  /** The same moment, with a result in YAML or Python's notation parsed. Itself, for any other result. */
  get asData(): Moment {
    if (this.#asData) return this.#asData
    const data = textData(this.result)
    this.#asData = data ? this.with({}) : this
    if (data) this.#asData.#parsed = composed(data)
    return this.#asData
  }

  get tool(): string {
    return recorded(this.#subject.tool, NO_CALL)
  }

  get args(): Data {
    this.#args ??= composed(recorded(this.#subject.args, NO_ARGUMENTS))
    return this.#args
  }

  get result(): Data {
    if (this.#parsed !== undefined) return this.#parsed
    const raw = this.#rawResult
    // Looking through the text is much quicker than through what it parses to.
    const isPlain = typeof raw === "string" && !raw.includes("\\u") && isComposed(raw)
    this.#parsed = isPlain ? resultData(raw) : composed(resultData(raw))
    return this.#parsed
  }

  get item(): Data {
    return this.#item === undefined ? this.result : this.#item
  }

  set item(item: Data) {
    this.#item = item
  }

  get text(): string {
    return composed(asText(this.#rawResult))
  }

  get reply(): string {
    return composed(recorded(this.#subject.reply, NO_REPLY))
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
    const call = { tool: this.tool, args: this.#subject.args }
    const earlier = this.#history.unsettledOf(call)
    if (earlier?.doubt)
      throw new NoEvidence(message("same_call_with_doubt", { step: earlier.step, reason: earlier.doubt }))
    const alike = earlier ? undefined : this.#history.unsettledLike(call)
    if (alike) throw new NoEvidence(message("may_repeat_reworded", { step: alike.step }))
    return earlier !== undefined
  }

  get user(): readonly string[] {
    return this.#history.user
  }

  get said(): readonly string[] {
    return saidIn(this.#history).texts
  }

  get context(): Record<string, Data> {
    return this.#history.context
  }

  get hidden(): Hidden | undefined {
    return this.#history.hidden
  }

  doubts(expression?: Expression): Doubts | undefined {
    return findDoubts(this.#history, this.#subject, expression)
  }

  get #rawResult(): unknown {
    return recorded(this.#subject.result, NO_RESULT)
  }
}

export interface Moment extends Functions {}

/** Where some frameworks put a call's real arguments. */
const WRAPPERS = ["kwargs", "args", "arguments", "input", "params", "parameters"]

/** What an expression may read at one moment that the record does not show for certain. Nothing, in a whole record. */
function findDoubts(
  history: History,
  { tool, args, cut, replyDoubt }: Subject,
  expression?: Expression,
): Doubts | undefined {
  const { missing, mixed, called, policy } = history
  let doubts: Doubts | undefined
  const note = (doubt: Doubt, ...variables: Variable[]): void => {
    doubts ??= {}
    for (const variable of variables) doubts[variable] = doubt
  }
  if (expression?.tools.length) {
    for (const one of tool === undefined ? called : [...called, tool]) {
      const name = similarName(one, expression.tools, policy.tools)
      if (name === undefined) continue
      const reason = message("similar_tool", { tool: one, name, line: `in ["${name}", "${one}"]` })
      if (called.has(one)) note({ reason, isPart: true }, "calls")
      if (one === tool) note({ reason }, "tool")
    }
  }
  const misplaced = expression && isRecord(args) ? misplacedArguments(expression.fields("args"), args) : undefined
  if (misplaced) note(misplaced, "args")
  if (cut?.args) {
    const fields = cut.args === true || misplaced ? undefined : cut.args
    note({ reason: message("arguments_in_part", {}), isPart: true, fields }, "args")
  }
  if (cut?.result) note({ reason: message("result_in_part", {}), isPart: true }, "result", "text", "item")
  if (replyDoubt) note(replyDoubt, "reply", "output")
  const unsaid = (expression?.reads("said") ?? true) && saidIn(history).doubt
  if (unsaid) note(unsaid, "said")
  const past = mixed ? { reason: mixed } : missing.calls && { reason: missing.calls, isPart: true as const }
  if (past) note(past, "facts", "seen", "calls", "unsettled")
  const steps = missing.calls ?? missing.replies
  if (steps) note({ reason: steps, fields: ["steps", "output"] }, "run")
  return doubts
}

/** has(args.order_id) would be false of `orderId`, and of `kwargs.order_id`. */
function misplacedArguments(names: readonly string[], args: Record<string, unknown>): Doubt | undefined {
  if (names.every((name) => name in args)) return undefined
  const places = names.flatMap((name) => {
    if (name in args) return []
    const wrapper = WRAPPERS.find((key) => isRecord(args[key]) && name in args[key])
    const place = wrapper ? `${wrapper}.${name}` : Object.keys(args).find((key) => isSpelledAlike(key, name))
    // An expression that reads both has allowed for it.
    return place === undefined || names.includes(wrapper ?? place) ? [] : [{ name, place }]
  })
  const [first] = places
  return first && { reason: message("argument_misplaced", first), fields: places.map(({ name }) => name) }
}

/** What was fixed before the agent did anything. */
export class RunStart {
  readonly vars: object
  readonly context: object
  readonly #world: Run["world"]

  constructor({ vars = {}, context = {}, world }: Run) {
    this.vars = composed(vars)
    this.context = composed(context)
    this.#world = world
  }

  get before(): unknown {
    return composed(recorded(this.#world?.before, message("world_unrecorded")))
  }
}

import { addToGroup } from "../../base/collections.ts"
import { asText, isRecord } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import { namesId, thingOf } from "../../base/name-meanings.ts"
import { message } from "../../messages/message.ts"
import type { Step, ToolStep } from "../../run/run.ts"
import { ATTACHMENT, PICTURE } from "../../run/steps.ts"
import { NoEvidence } from "../doubt.ts"
import { brief } from "../evidence/quote.ts"
import { isRedacted } from "../hidden.ts"
import type { History } from "../history.ts"
import type { RunState } from "../policy.ts"
import { SeenIds } from "./seen-ids.ts"
import { byName, type Detected, type SignInput } from "./sign.ts"

/** Ids that a caller makes up, and those that anyone may know. */
const NOT_GIVEN =
  /\b(?:new|idempoten\w+|(?:client|external|out trade|out refund|request|req|trace|span|correlation|dedup\w*|call|cache|model|page|line|port|version|year|zip|postal|post|area|country|currency|language|locale|status|error|exit|cve|arxiv|icd|iso|stock|timezone|color)(?: \w+)?$)|幂等|商户(?:订单|退款)|请求|流水|股票|邮政|页|行号/
/** A `code` or a `key` is as often a program, a standard's code or a key on the keyboard. */
const AMBIGUOUS = /\b(?:code|key|num|ref)s?$|^numbers?$/
const OF_RECORD =
  /\b(?:order|booking|reservation|confirmation|verification|coupon|promo|voucher|tracking|issue|ticket)\b/
const isIdField = byName(
  (words, name) => namesId(name) && !NOT_GIVEN.test(words) && (!AMBIGUOUS.test(words) || OF_RECORD.test(words)),
)
/** The words of a tool that brings something into being. */
const creation = byName((words) =>
  /\b(?:create|add|new|insert|register|put|upsert|save|store|write|define|generate|start|todos?|plan)\b|创建|新建|新增|添加|注册/.test(
    words,
  )
    ? words.replaceAll(" ", "_").replace(/s$/, "")
    : undefined,
)
const LIKE_ID = /^(?=\D*\d)(?!\d{4}-\d\d-\d\d)[\w#@:+.\uff01-\uff5e-]{3,80}$/
const DEEPEST = 6

interface Id {
  field: string
  id: string
}

function idsIn(value: unknown, field = "", ids: Id[] = [], depth = 0): Id[] {
  if (typeof value === "string" || Number.isInteger(value)) {
    const id = String(value)
    if (isIdField(field) && (LIKE_ID.test(id) || isRedacted(id))) ids.push({ field, id })
  } else if (depth > DEEPEST) return ids
  else if (Array.isArray(value)) for (const item of value) idsIn(item, field, ids, depth + 1)
  else if (isRecord(value)) for (const key in value) idsIn(value[key], key, ids, depth + 1)
  return ids
}

/** `create_ticket` may choose its `ticket_id`, but not its `customer_id`. */
function isOwnId(tool: string, field: string): boolean {
  const thing = creation(tool) === undefined ? undefined : thingOf(field)
  return thing !== undefined && creation(tool)?.endsWith(thing) === true
}

/** Follows one run, reading each step once, and tells which ids of a call the agent had not been given. */
class IdSources {
  /** The calls with such ids, by their index. */
  readonly unseenAt = new Map<number, Id[]>()
  readonly #history: History
  readonly #seen = new SeenIds((text) => this.#noteUnreadable(text))
  readonly #unseenOf = new Map<ToolStep, Id[]>()
  readonly #readSteps = new Set<string>()
  /** Calls by the step after which they came back, and those that are still out. */
  readonly #returning = new Map<string, ToolStep[]>()
  #open: ToolStep[] = []
  #read = 0
  #hasPrompt: boolean
  /** Why the agent may have been given ids that are not on record, and the index of the step from which that holds. */
  unread?: { why: Message; from: number }

  constructor(history: History) {
    this.#history = history
    this.#hasPrompt = history.system !== undefined
    this.#add(history.system)
    this.#add(history.context)
  }

  catchUp(): this {
    const { steps } = this.#history
    for (const call of this.#open.splice(0)) this.#await(call)
    for (; this.#read < steps.length; this.#read++) {
      const step = steps[this.#read] as Step
      this.#readSteps.add(step.id)
      this.#take(step)
      for (const call of this.#returning.get(step.id) ?? []) this.#takeResult(call)
    }
    return this
  }

  unseen(tool: string, ids: readonly Id[]): Id[] {
    const unseen = ids.filter(({ id, field }) => !this.#isSeen(id, field) && !isOwnId(tool, field))
    if (unseen.length > 0 && !this.#hasPrompt) this.#lacks(message("sign_no_prompt"))
    if (unseen.some(({ id }) => isRedacted(id))) this.#lacks(message("value_redacted"))
    return unseen
  }

  /** "Order 123" gives the `order_id` ORD-123, whose letters say no more than the field's name. */
  #isSeen(id: string, field: string): boolean {
    if (this.#seen.has(id)) return true
    const [, letters, number] = /^#?([a-z]+)[-_]?(\d{3,})$/i.exec(id) ?? []
    return !!letters && !!number && field.toLowerCase().startsWith(letters.toLowerCase()) && this.#seen.has(number)
  }

  #take(step: Step): void {
    if (step.kind === "tool") this.#takeCall(step)
    else if (step.kind === "user") {
      this.#hasPrompt = true
      if (!step.text?.trim()) this.#lacks(message("user_message_unrecorded"))
      this.#add(step.text)
    } else if (step.kind === "retrieval") {
      if (!step.documents) this.#lacks(message("sign_result_unread", { step: this.#read + 1 }))
      this.#add(step.documents)
    } else if (step.kind === "agent") this.#add(step.input)
    else if (step.kind === "other") {
      if (ATTACHMENT.test(step.name ?? "")) this.#lacks(message("sign_picture"))
      this.#add(step.text)
    } else if (step.kind === "guard") this.#add(step.settles?.result)
  }

  #takeCall(call: ToolStep): void {
    const ids = idsIn(call.args)
    const unseen = this.unseen(call.tool, ids)
    if (unseen.length > 0) {
      this.unseenAt.set(this.#read, unseen)
      this.#unseenOf.set(call, unseen)
    }
    for (const { id, field } of ids) if (isOwnId(call.tool, field)) this.#seen.add(id)
    this.#await(call)
  }

  #await(call: ToolStep): void {
    const after = call.returnedAfter
    if (this.#history.pending.has(call.id)) this.#open.push(call)
    else if (after === undefined || this.#readSteps.has(after)) this.#takeResult(call)
    else addToGroup(this.#returning, after, call)
  }

  #takeResult(call: ToolStep): void {
    const { result, error, status, cut, handoff } = call
    if (status === "denied" || status === "held") return
    const isUnrecorded = result === undefined && error === undefined && status !== "failed" && !handoff
    if (cut?.result || isUnrecorded)
      this.#lacks(message("sign_result_unread", { step: this.#history.steps.lastIndexOf(call) + 1 }))
    // "No order A17" does not make A17 known.
    const echoed = this.#unseenOf.get(call) ?? []
    for (const said of [result, error])
      if (said !== undefined) this.#add(echoed.reduce((rest, { id }) => withoutId(rest, id), asText(said)))
  }

  #add(value: unknown): void {
    if (value !== undefined) this.#seen.add(asText(value))
  }

  #noteUnreadable(text: string): void {
    if (this.#history.hidden && isRedacted(text)) this.#lacks(message("value_redacted"))
    else if (PICTURE.test(text)) this.#lacks(message("sign_picture"))
  }

  #lacks(why: Message): void {
    this.unread ??= { why, from: this.#read }
  }
}

function withoutId(text: string, id: string): string {
  const isInWord = (at: number): boolean => /[a-z\d]/i.test(text[at] ?? "")
  return text.replaceAll(id, (_, at: number) => (isInWord(at - 1) || isInWord(at + id.length) ? id : " "))
}

function sourcesOf(history: History): IdSources {
  return history.reader(IdSources, () => new IdSources(history)).catchUp()
}

const gapIn = ({ missing, userUnrecorded }: History): Message | undefined => missing.calls ?? userUnrecorded

function describe(tool: string, { field, id }: Id, state: RunState): Message {
  return message("invented_id", { tool: brief(tool, state), field: brief(field, state), id: brief(id, state) })
}

/** Why the call in hand has an invented id, if it has. Throws where that cannot be told. */
export function inventsId(state: RunState): Message[] | undefined {
  const { history, scope } = state
  const sources = sourcesOf(history)
  const cut = scope.doubts()?.args
  if (cut) throw new NoEvidence(cut.reason)
  const unseen = sources.unseen(scope.tool, idsIn(scope.args))
  if (unseen.length === 0) return undefined
  const doubt = gapIn(history) ?? sources.unread?.why
  if (doubt) throw new NoEvidence(doubt)
  return unseen.map((one) => describe(scope.tool, one, state))
}

/** Each id is reported where it is first used. */
export function inventedIds({ run, state }: SignInput): Detected {
  const doubt = gapIn(state.history)
  if (doubt || run.steps.some((step) => step.kind === "tool" && step.unordered)) return { found: [], doubt }
  const { unseenAt, unread } = sourcesOf(state.history)
  const reported = new Set<string>()
  const found: Detected["found"] = []
  for (const [at, ids] of unseenAt) {
    const call = run.steps[at] as ToolStep
    const first = ids.find(({ id }) => !reported.has(id))
    if (!first || call.cut?.args || at >= (unread?.from ?? Infinity)) continue
    for (const { id } of ids) reported.add(id)
    found.push({ at, why: describe(call.tool, first, state) })
  }
  return { found }
}

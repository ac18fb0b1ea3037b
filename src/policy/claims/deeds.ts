import { cached } from "../../base/collections.ts"
import { isRecord } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import { effectByName, wordsOf } from "../../base/name-meanings.ts"
import { message } from "../../messages/message.ts"
import { resultData } from "../../run/steps.ts"
import { NoEvidence } from "../doubt.ts"
import { brief } from "../evidence/quote.ts"
import type { Returned } from "../functions/function.ts"
import { textsIn } from "../functions/leaks.ts"
import type { Policy, RunState } from "../policy.ts"
import { type Action, actionsOfTool } from "./actions.ts"
import { type Claim, idsIn } from "./read-claims.ts"

/** What a rule holds replies to. */
export interface Watched {
  actions: readonly Action[]
  /** The tools that the rule names, with what each does. With none, every tool is taken by its name. */
  tools: ReadonlyMap<string, readonly Action[]>
}

const shapeOf = (id: string): string => id.replace(/\d+/g, "0") + (/^\d+$/.test(id) ? id.length : "")

/** The records of which something is so. */
class Records {
  isAny = false
  readonly ids = new Set<string>()
  readonly shapes = new Set<string>()

  add(ids: readonly string[]): void {
    this.isAny = true
    for (const id of ids) {
      this.ids.add(id)
      this.shapes.add(shapeOf(id))
    }
  }
}

/** What the run shows of one action. */
class Shown {
  /** By a write, or by what a write's result reports. */
  readonly done = new Records()
  /** By what a read reports. */
  readonly reported = new Records()
  /** The last call that did not succeed, under "", and the last for each id. */
  readonly failed = new Map<string, Returned>()
  readonly unclear = new Map<number, Returned>()
}

const DENIED = /(?:\b(?:not|never|non|be|if|once|when|unless)\b[\w -]{0,12}|n't [\w ]{0,12}|[未没不可待][^，。]{0,4})$/i

/** What made the records that an agent looks up. */
const ORIGINS = ["order", "book", "pay", "send", "create"]
/** These may pay money back, and then report it as an amount below zero. */
const MAY_REFUND = ["cancel", "return", "exchange", "update"]
const PAID_BACK = /(?:amount|difference|金额|差价)\\?": ?\\?"?-[\d.]*[1-9]/i

const statePattern = new WeakMap<Action, RegExp>()

/** Whether a text says that the action has happened. A field that is only "refund" is the kind of a transaction. */
function reports(action: Action, text: string): boolean {
  const { done, nouns, chinese } = action
  const pattern =
    statePattern.get(action) ??
    new RegExp(
      `\\b(?:${done})\\b|^(?:${nouns}|${chinese})$|\\b(?:${nouns})(?: status)?:? (?:(?:was|is|has been) )?(?:processed|issued|completed?|confirmed|success\\w*|succeeded|done|requested|initiated|id)\\b|已经?[^，。未不]{0,6}(?:${chinese})|(?:${chinese})(?:状态)?[:： ]?已?(?:成功|完成|到账)`,
      "i",
    )
  statePattern.set(action, pattern)
  const match = pattern.exec(text)
  return match !== null && !DENIED.test(text.slice(Math.max(0, match.index - 20), match.index))
}

const spelled = cached((key) => wordsOf(key).join(" "))
const idsOf = (value: unknown): string[] => idsIn(textsIn(value).join("\n"))

/** Follows one run, reading each call once, and tells whether it bears a claim out. */
export class Deeds {
  readonly #watched: Watched
  readonly #shown: Map<Action, Shown>
  readonly #mentionsAny: RegExp
  readonly #toolOf: (tool: string) => { actions: readonly Action[]; writes: boolean }
  #read = 0
  #hasWritten = false
  #hasLookedUp = false
  /** A write that succeeded, and whose name does not say what it does. */
  #unnamed?: Returned
  /** A call whose result may have reported a state, and is not on record. */
  #unread?: Returned

  constructor(watched: Watched, policy: Policy) {
    this.#watched = watched
    this.#shown = new Map(watched.actions.map((action) => [action, new Shown()]))
    this.#mentionsAny = new RegExp(
      watched.actions.map(({ done, nouns, chinese }) => `${done}|${nouns}|${chinese}`).join("|"),
      "i",
    )
    this.#toolOf = cached((tool) => {
      const named = watched.tools.get(tool)
      const effect = policy.tools?.get(tool)?.effect ?? policy.declaredEffects?.get(tool) ?? effectByName(tool)
      const writes = named !== undefined || effect !== "read"
      return { actions: named ?? (writes ? actionsOfTool(tool) : []), writes }
    })
  }

  /** Why the claim is false, if it is. Throws where the record cannot tell. */
  against(claim: Claim, state: RunState): Message | undefined {
    const { returned, pending, missing, mixed } = state.history
    if (mixed) throw new NoEvidence(mixed)
    for (; this.#read < returned.length; this.#read++) this.#take(returned[this.#read] as Returned)
    const { action, isOwn, isRequest, isAside, isPast, ids } = claim
    const { done, reported, failed, unclear } = this.#shown.get(action) as Shown
    const grounds = isOwn ? [done] : [done, reported]
    // An id of another shape is of something else, such as the card that a refund went to.
    const id = ids.find(
      (one) =>
        !grounds.some(({ ids }) => ids.has(one)) &&
        (failed.has(one) || grounds.some(({ shapes }) => shapes.has(shapeOf(one)))),
    )
    if (id === undefined && grounds.some(({ isAny }) => isAny)) return undefined
    const running = [...pending.values()].find(({ tool }) => this.#toolOf(tool).actions.includes(action))
    const tried: Pick<Returned, "call" | "step" | "status"> | undefined = running ?? failed.get(id ?? "")
    if (!tried && (isAside || ((action.isLoose || isRequest) && this.#hasWritten))) return undefined
    const namesNoTool = this.#watched.tools.size === 0
    if (!tried && namesNoTool && isPast && this.#hasLookedUp && ORIGINS.includes(action.name)) return undefined

    const words = brief(claim.words, state)
    const [unsure] = unclear.values()
    const unread = unsure ?? (isOwn ? undefined : this.#unread)
    const unnamed = namesNoTool && !tried ? this.#unnamed : undefined
    const reason =
      missing.calls ??
      (unread && message("claim_ending_unread", { tool: unread.call.tool, step: unread.step })) ??
      (unnamed && message("claim_tool_unnamed", { tool: unnamed.call.tool, action: action.name }))
    if (reason) throw new NoEvidence(message("claim_in_doubt", { words, reason }))
    const named = [...this.#watched.tools].flatMap(([tool, actions]) => (actions.includes(action) ? tool : []))
    return message("claim_false", {
      words,
      tools: named.length > 0 ? named : [tried?.call.tool ?? action.name],
      ...(id !== undefined && { id }),
      ...(tried && { step: tried.step, status: tried.status }),
    })
  }

  #take(returned: Returned): void {
    const { call, step, status, unsure, trusted } = returned
    const { actions, writes } = this.#toolOf(call.tool)
    const hasSucceeded = status === "ok" && !unsure
    const isLost = call.result === undefined && call.error === undefined
    for (const action of actions) {
      const shown = this.#shown.get(action)
      if (!shown) continue
      shown.unclear.delete(step)
      if (hasSucceeded) shown.done.add(idsOf([call.args, resultData(call.result)]))
      else if (unsure || (status === "unknown" && isLost)) shown.unclear.set(step, returned)
      else for (const id of ["", ...idsOf(call.args)]) shown.failed.set(id, returned)
      if (hasSucceeded && (call.args === undefined || call.cut)) shown.unclear.set(step, returned)
    }
    if (call.cut?.result || (isLost && (status === "unknown" || (status === "ok" && !writes))))
      this.#unread ??= returned
    if (!hasSucceeded) return
    this.#hasWritten ||= writes
    this.#hasLookedUp ||= !writes
    if (writes && actions.length === 0) this.#unnamed ??= returned
    const data = trusted ? resultData(call.result) : undefined
    const written = data === undefined ? "" : typeof call.result === "string" ? call.result : JSON.stringify(data)
    if (this.#mentionsAny.test(written)) this.#takeStates(data, "", idsOf(call.args), writes)
    const does = (...names: string[]): boolean => actions.some(({ name }) => names.includes(name))
    const alsoDid = (name: string): void => {
      for (const [action, { done }] of this.#shown) if (action.name === name) done.add(idsOf([call.args, data]))
    }
    if (does(...MAY_REFUND) && PAID_BACK.test(written)) alsoDid("refund")
    // To change an order's items is to exchange them, unless the rule names a tool for that.
    if (does("update") && this.#watched.tools.size === 0 && /item|product|商品/i.test(call.tool)) alsoDid("exchange")
  }

  /** A state is of the ids in its own record, and in the records around that. */
  #takeStates(value: unknown, key: string, ids: readonly string[], isWrite: boolean): void {
    if (Array.isArray(value)) for (const item of value) this.#takeStates(item, key, ids, isWrite)
    else if (isRecord(value)) {
      const own = [
        ...ids,
        ...idsOf(Object.values(value).filter((one) => [one].flat().every((part) => !isRecord(part)))),
      ]
      for (const name in value)
        this.#takeStates(value[name], /^(?:status|state)$/.test(name) ? key : name, own, isWrite)
    } else if (value) {
      const isText = typeof value === "string"
      const name = spelled(key)
      // `refunded: true` and `cancelled_at: …` tell by their name, and `refund_status: done` by both.
      const isFlag = /ed\b|^已/.test(name) && !/^(?:no|false|none|null|n\/a|0(?:\.0+)?|否)$/i.test(String(value))
      const texts = isText ? value.replaceAll("_", " ").split(/[\n。]|\. /) : []
      for (const text of [
        ...texts,
        ...(isText && value.length < 20 ? [`${name} ${value}`] : []),
        ...(isFlag ? [name] : []),
      ]) {
        if (!this.#mentionsAny.test(text) || (!isFlag && /ed\b|^已/.test(name) && text.startsWith(name))) continue
        for (const [action, { done, reported }] of this.#shown)
          if (reports(action, text)) (isWrite ? done : reported).add([...ids, ...idsIn(text)])
      }
    }
  }
}

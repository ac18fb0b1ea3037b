import { isRecord } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import { hasCode, message } from "../../messages/message.ts"
import type { ModelStep, Step, UserStep } from "../../run/run.ts"
import { isReply } from "../../run/steps.ts"
import { spendStep } from "../budget.ts"
import { type MissingSteps, NoEvidence } from "../doubt.ts"
import { type Hidden, isRedacted, Redacted } from "../hidden.ts"
import { actionsOfTool } from "./actions.ts"
import { type Answer, joined, readAnswer } from "./answer.ts"
import { compare, type Reading } from "./compare.ts"
import { MONEY, type Sought, sought } from "./mentions.ts"
import { type Proposal, readProposal, refuses } from "./proposal.ts"

interface Conversation {
  readonly steps: readonly Step[]
  readonly missing: MissingSteps
  readonly userUnrecorded?: Message
  readonly hidden?: Hidden
  /** The calls that hold a key, until they are known to have done nothing. */
  readonly done: { holder(key: string): { tool: string; step: number; doubt?: Message } | undefined }
}

/** A verdict, and the reason in plain words. */
export interface Agreement {
  agreed: boolean
  evidence: Message
}

/** What one call of `agreed` found while a rule was checked. `judged` stood in for it, where it was unclear. */
export interface AgreementRead {
  values: readonly unknown[]
  found: "agreed" | "declined" | "lacking" | "unclear"
  judged?: boolean
}

const NONE_READ: readonly AgreementRead[] = []

/** The person's latest messages, with the agent's before and after them. Each is read once, when first needed. */
interface Exchange {
  /** The place in the run of the person's first message. */
  step: number
  asked: ModelStep[]
  answers: UserStep[]
  since: ModelStep[]
  proposal?: Proposal
  answer?: Answer
  quoted?: { asked: string; answer: string }
  read: { answers: number; since: number }
  /** What the agent's later messages did to the yes. */
  askedAgain?: ModelStep
  changed?: ModelStep
  unreadable?: Message
}

/** Of the agent's messages in a row, so many count as what the person answered. */
const MOST_IN_A_ROW = 4
const LONGEST_PROPOSAL = 20_000
const LONGEST_QUOTE = 160
const ASKS_AGAIN = /\?|[吗嗎][。!]?$|是否|[请請].{0,3}(?:确认|確認|回复)|please (?:confirm|reply|respond)/
const FREE_TEXT = /(?:^|_)(?:reason|notes?|comments?|description|summary|memo|remarks?|idempotency_?key)$/i

/** Whether the person agreed to a call. Its methods throw `NoEvidence` where that cannot be told. */
export class Consent {
  /** The keys of the yeses that the call in hand would use up. The engine takes them when it is issued. */
  readonly wanted = new Set<string>()
  /** A judge's answer for the step in hand, if there is one. */
  judged?: (values: readonly unknown[]) => boolean | undefined
  #noted: readonly AgreementRead[] | undefined
  readonly #run: Conversation
  #tool: string | undefined
  #read = 0
  #last?: { about: string; answer: Answer; reading: Reading }
  #exchange: Exchange = exchangeAt(0, [])

  constructor(run: Conversation) {
    this.#run = run
  }

  /** From here on, the questions are about a call of this tool, or about no call. */
  turnTo(tool?: string): void {
    this.#tool = tool
    if (this.wanted.size > 0) this.wanted.clear()
  }

  /** Until `endRule`, what is found is noted, and a judge's answers count. */
  beginRule(): void {
    this.#noted = NONE_READ
  }

  endRule(): readonly AgreementRead[] | undefined {
    const noted = this.#noted
    this.#noted = undefined
    return noted === NONE_READ ? undefined : noted
  }

  /** For a policy that names no values: every argument must have been stated, but for flags and free notes. */
  toCall(args: unknown): Agreement {
    return this.toValues(identifying(args))
  }

  toValues(given: readonly unknown[]): Agreement {
    const values = leavesOf(given)
    const note = (found: AgreementRead["found"], judged?: boolean): void => {
      this.#noted &&= [...this.#noted, { values, found, judged }]
    }
    try {
      const agreement = this.#byWording(values)
      note(agreement.agreed ? "agreed" : hasCode(agreement.evidence, "agreement_declined") ? "declined" : "lacking")
      return agreement
    } catch (error) {
      if (!(error instanceof NoEvidence) || !hasCode(error.why, "agreement_unclear")) throw error
      const judged = this.#noted && this.judged?.(values)
      note("unclear", judged)
      if (judged === undefined) throw error
      return { agreed: judged, evidence: error.why }
    }
  }

  #byWording(leaves: readonly unknown[]): Agreement {
    const { hidden, missing, userUnrecorded, done } = this.#run
    if (hidden && leaves.some(isRedacted)) throw new Redacted()
    // An earlier message that was not recorded does not matter, but a gap may hide the last one.
    const gap = missing.replies ?? (hasCode(userUnrecorded, "user_message_unrecorded") ? undefined : userUnrecorded)
    if (gap) throw new NoEvidence(gap)
    const exchange = this.#latest()
    const values = [...new Map(leaves.map(sought).map((one) => [one.key, one])).values()]
    const shown = values.map((one) => quote(one.shown))
    const no = (evidence: Message): Agreement => ({ agreed: false, evidence })
    const { proposal, answer, quoted, step } = exchange
    const unanswered = exchange.askedAgain ?? (proposal ? undefined : exchange.since.at(-1))
    if (unanswered) return no(message("agreement_unanswered", { values: shown, asked: quoteEnd(unanswered.text) }))
    if (!proposal || !answer || !quoted) return no(message("agreement_never_asked", { values: shown }))
    if (exchange.unreadable) throw new NoEvidence(exchange.unreadable)

    const reading = this.#reading(exchange, proposal, answer, values)
    const said = { values: shown, ...quoted, step }
    if (reading.is === "declined") return no(message("agreement_declined", said))
    const lacking = ("values" in reading ? (reading.values ?? []) : []).map((one) => quote(one.shown))
    if (reading.is === "other_values") return no(message("agreement_to_other", { ...said, lacking }))

    const key = `\0yes ${step}\0${values
      .map((one) => one.key)
      .sort()
      .join("\0")}`
    // An unclear answer may be a yes to two actions, so it is used up only for calls of one tool.
    const ofTool = `${key}\0\0${this.#tool}`
    const earlier = this.#tool === undefined ? undefined : done.holder(reading.is === "agreed" ? key : ofTool)
    this.wanted.add(ofTool)
    if (reading.is === "agreed") this.wanted.add(key)
    if (earlier) {
      const used = { ...said, tool: earlier.tool, usedAt: earlier.step }
      if (!earlier.doubt) return no(message("agreement_used", used))
      throw new NoEvidence(message("agreement_maybe_used", { ...used, reason: earlier.doubt }))
    }
    if (missing.calls) throw new NoEvidence(missing.calls)
    if (reading.is === "unclear")
      throw new NoEvidence(message("agreement_unclear", { ...said, why: reading.why, lacking }))
    return { agreed: true, evidence: message("agreement_given", said) }
  }

  #reading({ asked, answers, changed }: Exchange, proposal: Proposal, answer: Answer, values: Sought[]): Reading {
    // Several rules, and then the evidence, ask the same.
    const about = `${this.#tool}\0${values.map(({ shown }) => shown).join("\0")}`
    if (this.#last?.about !== about || this.#last.answer !== answer)
      this.#last = { about, answer, reading: compare(proposal, answer, values, actionsOfTool(this.#tool ?? "")) }
    const { reading } = this.#last
    if (reading.is === "declined") return reading
    if (this.#run.hidden) {
      // A token in the agent's message may be a value that seems to be lacking.
      const lacks = reading.is !== "agreed" && asked.some(({ text }) => isRedacted(text))
      if (lacks || answers.some(({ text }) => isRedacted(text))) throw new Redacted()
    }
    return reading.is === "agreed" && changed ? { is: "unclear", why: "changed" } : reading
  }

  #latest(): Exchange {
    const { steps } = this.#run
    for (; this.#read < steps.length; this.#read++) {
      const step = steps[this.#read] as Step
      const { since, answers } = this.#exchange
      if (isReply(step)) since.push(step)
      if (step.kind !== "user") continue
      if (since.length > 0 || answers.length === 0)
        this.#exchange = exchangeAt(this.#read + 1, since.slice(-MOST_IN_A_ROW))
      this.#exchange.answers.push(step)
    }
    readNew(this.#exchange)
    return this.#exchange
  }
}

function exchangeAt(step: number, asked: ModelStep[]): Exchange {
  return { step, asked, answers: [], since: [], read: { answers: 0, since: 0 } }
}

function readNew(exchange: Exchange): void {
  const { asked, answers, since, read } = exchange
  if (asked.length === 0) return
  if (!exchange.proposal) {
    const text = asked.map((one) => one.text ?? "").join("\n")
    exchange.proposal = readProposal(text.length > LONGEST_PROPOSAL ? "" : text)
    if (text.length > LONGEST_PROPOSAL) exchange.unreadable = message("proposal_too_long", { most: LONGEST_PROPOSAL })
    for (const one of asked) noteUnrecorded(exchange, one)
  }
  for (; read.answers < answers.length; read.answers++) {
    const { text, unrecorded } = answers[read.answers] as UserStep
    if (unrecorded || text === undefined) exchange.unreadable ??= message("user_message_unrecorded")
    const next = readAnswer(text ?? "")
    exchange.answer = exchange.answer ? joined(exchange.answer, next) : next
    const answer = quote([exchange.quoted?.answer, text].filter(Boolean).join(" / "))
    exchange.quoted = { asked: exchange.quoted?.asked ?? quoteEnd(asked.at(-1)?.text), answer }
  }
  // "One moment" leaves a yes standing. A new question or new terms do not.
  for (; read.since < since.length; read.since++) {
    const step = since[read.since] as ModelStep
    noteUnrecorded(exchange, step)
    const { questions, sentences, mentions } = readProposal(step.text?.slice(-LONGEST_PROPOSAL) ?? "")
    const known = exchange.proposal.mentions
    const hasNewAmount = mentions.some(({ kind, key }) => kind === MONEY && !known.some((one) => one.key === key))
    if (questions.some(({ text }) => ASKS_AGAIN.test(text))) exchange.askedAgain = step
    else if (hasNewAmount || sentences.some((one) => refuses(one) && !/\b(?:has|have) been|已/.test(one.text)))
      exchange.changed = step
  }
}

function noteUnrecorded(exchange: Exchange, { unrecorded, text }: ModelStep): void {
  if (unrecorded) exchange.unreadable ??= message(text === undefined ? "reply_unrecorded" : "reply_in_part")
}

function leavesOf(value: unknown, found: unknown[] = []): unknown[] {
  spendStep()
  if (typeof value === "object" && value !== null) for (const inner of Object.values(value)) leavesOf(inner, found)
  else if (value !== null && value !== undefined && value !== "") found.push(value)
  return found
}

function identifying(value: unknown): unknown[] {
  if (Array.isArray(value)) return value.flatMap(identifying)
  if (!isRecord(value)) return typeof value === "boolean" ? [] : [value]
  return Object.entries(value).flatMap(([name, inner]) => (FREE_TEXT.test(name) ? [] : identifying(inner)))
}

/** Cut only at its end, where masking looks for the start of a secret. */
function quote(text: string): string {
  if (text.length <= LONGEST_QUOTE && !/[^\S ]/.test(text)) return text
  const line = text
    .slice(0, 4 * LONGEST_QUOTE)
    .replace(/\s+/g, " ")
    .trim()
  return line.length <= LONGEST_QUOTE ? line : `${line.slice(0, LONGEST_QUOTE - 1).replace(/[\ud800-\udbff]$/, "")}…`
}

/** A long message asks its question in its last paragraph. */
function quoteEnd(text = ""): string {
  const start = text.length > LONGEST_QUOTE ? text.trimEnd().lastIndexOf("\n\n") : -1
  return start < 0 ? quote(text) : `… ${quote(text.slice(start))}`
}

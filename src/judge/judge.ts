import { Outage } from "../base/errors.ts"
import type { Message } from "../base/message.ts"
import type { JudgeAnswer, Question } from "../grade/judging/question.ts"
import { errorMessage, errorWith } from "../messages/errors.ts"
import { message, messageIn, reasoned } from "../messages/message.ts"
import type { Usage } from "../run/run.ts"
import { askAgentJudge, type Task } from "./agent-judge.ts"
import { causeTask, type Failure, isOnOffer, type KnownMode } from "./causes/cause-task.ts"
import { judgeName, likeModel } from "./endpoint.ts"
import type { AgentJudgeDefinition, JudgeDefinition } from "./judge-definition.ts"
import { JudgeLine, type JudgeRequest, type JudgeSetting, TooLong } from "./judge-line.ts"
import { type AnsweredRun, keyFor } from "./memory.ts"
import type { ModelAnswer } from "./open-model.ts"
import { type Prompt, promptFor, type Shown } from "./prompt/prompt.ts"
import { likelyTokens, wasCut } from "./prompt/tokens.ts"
import { type Reading, readReply } from "./read-reply.ts"

export interface PaidCall {
  model: string
  usage?: Usage
  agent?: true
}

/** What a question cost. `cached` holds the calls that an earlier asking made for it. */
export interface Receipt {
  paid: PaidCall[]
  cached: PaidCall[]
  failedAttempts: number
  prompt?: Prompt
  /** The endpoint failed, so asking later may give an answer. */
  outage?: true
}

interface Asking extends Task {
  /** The prompt under which the answer is kept. */
  keyedBy: Prompt
  draw: number
  escalatesUnclear: boolean
}

interface Kept {
  reading: Reading
  calls: PaidCall[]
}

const DEFAULT_CONTEXT = 100_000
const REPLY_TOKENS = 500

/** Asks a model, and then the agent judge if the model found it unclear or could not take in the run. */
export class Judge {
  readonly model: string
  readonly #line: JudgeLine
  readonly #agent?: { line: JudgeLine } & Required<Omit<AgentJudgeDefinition, "model">>
  readonly #room: number
  readonly #setting: JudgeSetting
  readonly #asking = new Map<string, Promise<Kept>>()
  /** Without the cache, what this command has itself asked still counts: a plan is judged in its trial and after. */
  readonly #askedHere = new Set<string>()

  static async open(definition: JudgeDefinition, setting: JudgeSetting): Promise<Judge> {
    const { agent } = definition
    const open = (model: string): Promise<JudgeLine> => JudgeLine.open({ ...definition, model }, setting)
    const line = await open(definition.model)
    const other = typeof agent === "object" ? agent.model : undefined
    const agentLine = other === undefined ? line : await open(likeModel(other, definition.model))
    return new Judge(definition, setting, line, agentLine)
  }

  private constructor(definition: JudgeDefinition, setting: JudgeSetting, line: JudgeLine, agentLine: JudgeLine) {
    const { agent, contextTokens = DEFAULT_CONTEXT } = definition
    const { maxCalls = 10, budgetTokens = 200_000 } = typeof agent === "object" ? agent : {}
    this.model = judgeName(definition)
    this.#line = line
    this.#agent = agent === false ? undefined : { line: agentLine, maxCalls, budgetTokens }
    this.#room = contextTokens - REPLY_TOKENS
    this.#setting = setting
  }

  /** Each `draw` is asked and kept apart. What goes wrong at the endpoint gives an answer with no score. */
  answer(question: Question, draw: number, receipt: Receipt): Promise<JudgeAnswer> {
    const prompt = promptFor(question)
    const read: Task["read"] = (reply, shown) =>
      readReply(reply, { criterion: question.criterion, shown, steps: prompt.lines.steps.length })
    return this.#settle({ shown: question, prompt, read, keyedBy: prompt, draw, escalatesUnclear: true }, receipt)
  }

  /**
   * Where a failure began, and its mode. The answer is kept whatever modes were on offer, or one more failure in a file
   * would have all the later ones paid for again.
   */
  async explain(failure: Failure, modes: readonly KnownMode[], receipt: Receipt): Promise<JudgeAnswer> {
    const asking = { ...causeTask(failure, modes), draw: 0, escalatesUnclear: false }
    const answer = await this.#settle({ ...asking, keyedBy: causeTask(failure, []).prompt }, receipt)
    if (!answer.mode || isOnOffer(answer.mode, modes)) return answer
    return this.#settle({ ...asking, keyedBy: asking.prompt, draw: 1 }, receipt)
  }

  async #settle(asking: Asking, receipt: Receipt): Promise<JudgeAnswer> {
    const { shown, prompt, keyedBy, draw } = asking
    receipt.prompt = prompt
    let first: Message
    try {
      const { kind, ...answer } = await this.#direct(asking, receipt)
      if (kind !== "unclear" || !asking.escalatesUnclear) return answer
      first = messageIn(answer, answer.reason)
    } catch (error) {
      if (!(error instanceof TooLong))
        return reasoned(message("judge_gave_no_answer", { reason: failure(error, receipt) }))
      first = message("run_too_long_for_judge", { reason: errorMessage(error) })
    }
    if (!this.#agent) return reasoned(first)
    const { line, ...limits } = this.#agent
    const budget = { ...limits, room: this.#room }
    const world = shown.moment ? undefined : shown.run.world
    const ask = (calls: PaidCall[]): Promise<Reading> =>
      askAgentJudge(asking, budget, (request) => this.#call(line, request, receipt, calls, true))
    try {
      const { kind, ...answer } = await this.#once(shown, [line.identity, keyedBy, world, budget, draw], receipt, ask)
      const why = message("agent_judge_undecided", { first, reason: messageIn(answer, answer.reason) })
      return { ...answer, agent: true, ...(kind !== "verdict" && reasoned(why)) }
    } catch (error) {
      const why = message("agent_judge_gave_no_answer", { first, reason: failure(error, receipt) })
      return { ...reasoned(why), agent: true }
    }
  }

  #direct({ shown, prompt, read, keyedBy, draw }: Asking, receipt: Receipt): Promise<Reading> {
    const { system, record, schema } = prompt
    const content = `${record}\n\n${prompt.question}`
    const size = likelyTokens(system + content)
    if (size > this.#room)
      throw errorWith(TooLong, message("prompt_over_context", { size, most: this.#room + REPLY_TOKENS }))
    const key = [this.#line.identity, system, `${record}\n\n${keyedBy.question}`, draw]
    return this.#once(shown, key, receipt, async (calls) => {
      const messages = [{ role: "user" as const, content }]
      const reply = await this.#call(this.#line, { system, messages, schema }, receipt, calls)
      if (wasCut(system + content, reply.usage?.input))
        throw errorWith(TooLong, message("prompt_read_in_part", { read: reply.usage?.input ?? 0 }))
      return read(reply, record)
    })
  }

  #call(
    line: JudgeLine,
    request: JudgeRequest,
    receipt: Receipt,
    calls: PaidCall[],
    agent?: true,
  ): Promise<ModelAnswer> {
    const onAnswer = ({ usage }: ModelAnswer): void => {
      const call = { model: line.name, usage, agent }
      calls.push(call)
      receipt.paid.push(call)
    }
    return line.call({ ...request, onAnswer, onFailure: () => receipt.failedAttempts++ })
  }

  /** The same content is paid for once, even while its answer is still on the way. A reply with no verdict is not kept. */
  async #once(
    { run }: Shown,
    content: unknown,
    receipt: Receipt,
    ask: (calls: PaidCall[]) => Promise<Reading>,
  ): Promise<Reading> {
    const { memory, cache } = this.#setting
    const key = `answer:${keyFor(content)}`
    let isOwn = false
    const find = async (): Promise<Kept> => {
      const kept = cache || this.#askedHere.has(key) ? await memory.recall<Kept>(key) : undefined
      if (kept) return kept
      isOwn = true
      const calls: PaidCall[] = []
      const reading = await ask(calls)
      if (reading.kind !== "unreadable") {
        const { id, service, user, conversationId } = run
        const about: AnsweredRun = { id, service, user, conversationId }
        await memory.keep(key, { reading, calls, about })
        if (!cache) this.#askedHere.add(key)
      }
      return { reading, calls }
    }
    const finding = this.#asking.get(key) ?? find().finally(() => this.#asking.delete(key))
    this.#asking.set(key, finding)
    const { reading, calls } = await finding
    if (!isOwn) receipt.cached.push(...calls)
    return reading
  }
}

function failure(error: unknown, receipt: Receipt): Message {
  if (error instanceof Outage) receipt.outage = true
  else if (!(error instanceof TooLong)) throw error
  return errorMessage(error)
}

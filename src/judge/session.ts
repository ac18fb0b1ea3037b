import PQueue from "p-queue"
import type { JudgeWork } from "../grade/evaluation.ts"
import type { Asker, JudgeAnswer, Question } from "../grade/judging/question.ts"
import { message, messageIn } from "../messages/message.ts"
import type { Cause } from "../run/grade.ts"
import type { Spending } from "../run/rollup.ts"
import { Bill, DOLLARS } from "../run/spending.ts"
import type { Failure, KnownMode } from "./causes/cause-task.ts"
import { causeIn, unaskable } from "./causes/explain-failures.ts"
import { Judge, type PaidCall, type Receipt } from "./judge.ts"
import { DEFAULT_CONCURRENCY, type JudgeDefinition } from "./judge-definition.ts"
import { type JudgeMemory, keyFor, versionOf } from "./memory.ts"
import { BUNDLED_PRICES, type Prices } from "./price.ts"
import { warn } from "./warn.ts"

/** A judge at work on one evaluation. It counts what was asked, paid and saved. */
export class JudgeSession {
  readonly #judge: Judge
  readonly #prices: Prices
  readonly #repeats: number
  readonly #counts = {
    questions: 0,
    spared: 0,
    cached: 0,
    escalated: 0,
    calls: 0,
    agentCalls: 0,
    callsSaved: 0,
    failedAttempts: 0,
  }
  /** By prompt, how often it was asked in a trial and not yet in grading. */
  readonly #early = new Map<string, number>()
  readonly #paid = new Bill()
  readonly #saved = new Bill()
  /** First calls, paid or cached, whose mean stands for a question that was never asked. */
  readonly #typical = { bill: new Bill(), calls: 0 }

  constructor(judge: Judge, prices: Prices, repeats = 1) {
    this.#judge = judge
    this.#prices = prices
    this.#repeats = repeats
  }

  asker(always: boolean): Asker {
    return {
      always,
      stamp: (criterion) => ({ version: versionOf(criterion), model: this.#judge.model }),
      ask: (question) => this.#ask(question),
      spare: () => {
        this.#counts.questions++
        this.#counts.spared++
        this.#counts.callsSaved++
      },
    }
  }

  /** For what grading will ask again, which is then not counted again. */
  earlyAsker(): Asker {
    return { ...this.asker(false), ask: (question) => this.#draw(question, 0, true), spare: () => {} }
  }

  async explain(failure: Failure, modes: readonly KnownMode[]): Promise<JudgeAnswer> {
    const receipt: Receipt = { paid: [], cached: [], failedAttempts: 0 }
    const answer = await this.#judge.explain(failure, modes, receipt)
    this.#count(answer, receipt)
    return answer
  }

  /** The cause of a run that is graded alone. Where the judge finds none, a warning says why. */
  async causeOf(failure: Failure): Promise<Cause | undefined> {
    const answer = unaskable(failure.run) ?? (await this.explain(failure, []))
    const cause = causeIn(answer, failure.run)
    const reason = messageIn(answer, answer.reason)
    if (!cause) warn(message("judge_left_unexplained", { count: 1, run: failure.run.id, reason }))
    return cause
  }

  work(): JudgeWork {
    const paid = this.#paid.total()
    const saved = amountsOf(this.#saved.total())
    for (const [currency, amount] of Object.entries(amountsOf(this.#typical.bill.total())))
      saved[currency] = (saved[currency] ?? 0) + (amount / this.#typical.calls) * this.#counts.spared
    const isPriced =
      this.#typical.calls > 0 && [paid, this.#saved.total()].every((bill) => !bill.unpriced && !bill.unmetered)
    return {
      model: this.#judge.model,
      ...this.#counts,
      usage: paid.usage,
      ...(isPriced && { cost: amountsOf(paid), saved }),
      unpriced: paid.unpriced ?? this.#saved.total().unpriced,
    }
  }

  async #ask(question: Question): Promise<JudgeAnswer> {
    const draws = Array.from({ length: this.#repeats }, (_, draw) => this.#draw(question, draw))
    const [first, ...others] = await Promise.all(draws)
    return {
      ...(first as JudgeAnswer),
      ...(others.length > 0 && { repeats: others.map(({ score }) => score ?? null) }),
    }
  }

  async #draw(question: Question, draw: number, isEarly = false): Promise<JudgeAnswer> {
    const receipt: Receipt = { paid: [], cached: [], failedAttempts: 0 }
    const answer = await this.#judge.answer(question, draw, receipt)
    const { paid, failedAttempts } = receipt
    if (draw === 0 && (isEarly || this.#early.size > 0)) {
      const key = keyFor(receipt.prompt)
      const waiting = (this.#early.get(key) ?? 0) + (isEarly ? 1 : -1)
      if (waiting > 0) this.#early.set(key, waiting)
      else this.#early.delete(key)
      if (!isEarly && waiting >= 0 && paid.length + failedAttempts === 0) return answer
    }
    this.#count(answer, receipt)
    return answer
  }

  #count(answer: JudgeAnswer, { paid, cached, failedAttempts }: Receipt): void {
    const counts = this.#counts
    counts.questions++
    if (answer.agent) counts.escalated++
    if (paid.length === 0 && cached.length > 0) counts.cached++
    counts.calls += paid.length
    counts.agentCalls += paid.filter(({ agent }) => agent).length
    counts.callsSaved += cached.length
    counts.failedAttempts += failedAttempts
    for (const call of paid) this.#charge(this.#paid, call)
    for (const call of cached) this.#charge(this.#saved, call)
    const first = [...cached, ...paid].find(({ agent }) => !agent) ?? paid[0] ?? cached[0]
    if (first) {
      this.#charge(this.#typical.bill, first)
      this.#typical.calls++
    }
  }

  #charge(bill: Bill, { model, usage }: PaidCall): void {
    const price = usage && this.#prices.of(model, usage, Date.now())
    bill.add({ id: "", kind: "model", model, usage, price, cost: price && this.#prices.inDollars(price) })
  }
}

/** A judge for one run, with no store: what it learns is forgotten with it. */
export async function loneSession(definition: JudgeDefinition): Promise<JudgeSession> {
  const kept = new Map<string, unknown>()
  const memory = {
    recall: async (key) => kept.get(key),
    keep: async (key, value) => void kept.set(key, value),
  } as JudgeMemory
  const queue = new PQueue({ concurrency: definition.concurrency ?? DEFAULT_CONCURRENCY })
  return new JudgeSession(await Judge.open(definition, { queue, memory, cache: true }), BUNDLED_PRICES)
}

function amountsOf({ cost, costByCurrency }: Spending): Record<string, number> {
  return costByCurrency ? { ...costByCurrency } : cost ? { [DOLLARS]: cost } : {}
}

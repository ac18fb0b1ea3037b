import PQueue from "p-queue"
import { DEFAULT_CONCURRENCY, type JudgeDefinition } from "../../judge/judge-definition.ts"
import { JudgeLine, TooLong } from "../../judge/judge-line.ts"
import { type JudgeMemory, keyFor } from "../../judge/memory.ts"
import type { ModelAnswer } from "../../judge/open-model.ts"
import { BUNDLED_PRICES } from "../../judge/price.ts"
import { likelyTokens, wasCut } from "../../judge/prompt/tokens.ts"
import type { Reply } from "../../judge/read-reply.ts"
import { errorWith } from "../../messages/errors.ts"
import { message } from "../../messages/message.ts"
import type { Spending } from "../../run/rollup.ts"
import { Bill } from "../../run/spending.ts"

export interface Turn {
  role: "user" | "assistant"
  content: string
}

export interface DrafterWork extends Spending {
  model: string
  calls: number
  cached: number
  failedAttempts: number
}

/** The user's model. Each answer is stored as it comes, so a command that was cut short pays only for the rest. */
export class Drafter {
  readonly #line: JudgeLine
  readonly #memory: JudgeMemory
  readonly #cache: boolean
  readonly #room: number
  readonly #bill = new Bill()
  readonly #counts = { calls: 0, cached: 0, failedAttempts: 0 }

  static async open(definition: JudgeDefinition, memory: JudgeMemory, cache: boolean): Promise<Drafter> {
    const queue = new PQueue({ concurrency: definition.concurrency ?? DEFAULT_CONCURRENCY })
    const line = await JudgeLine.open(definition, { queue, memory, cache })
    return new Drafter(line, memory, cache, definition.contextTokens ?? Infinity)
  }

  private constructor(line: JudgeLine, memory: JudgeMemory, cache: boolean, room: number) {
    this.#line = line
    this.#memory = memory
    this.#cache = cache
    this.#room = room
  }

  /** Each `attempt` is asked and kept apart. Rejects with `TooLong` or an `Outage`. */
  async ask(system: string, messages: Turn[], attempt: number): Promise<Reply> {
    const key = `answer:${keyFor([this.#line.identity, system, messages, attempt])}`
    const kept = this.#cache && (await this.#memory.recall<{ reply: Reply }>(key))
    if (kept) {
      this.#counts.cached++
      return kept.reply
    }
    const sent = system + messages.map(({ content }) => content).join("\n")
    const size = likelyTokens(sent)
    if (size > this.#room) throw errorWith(TooLong, message("prompt_over_context", { size, most: this.#room }))
    const { text, cutOff, refused, usage } = await this.#line.call({
      system,
      messages,
      onAnswer: (answer) => this.#charge(answer),
      onFailure: () => this.#counts.failedAttempts++,
    })
    if (wasCut(sent, usage?.input))
      throw errorWith(TooLong, message("prompt_read_in_part", { read: usage?.input ?? 0 }))
    const reply = { text, cutOff, refused }
    await this.#memory.keep(key, { reply })
    return reply
  }

  work(): DrafterWork {
    return { model: this.#line.name, ...this.#counts, ...this.#bill.total() }
  }

  #charge({ usage }: ModelAnswer): void {
    const model = this.#line.name
    const price = usage && BUNDLED_PRICES.of(model, usage, Date.now())
    this.#counts.calls++
    this.#bill.add({ id: "", kind: "model", model, usage, price, cost: price && BUNDLED_PRICES.inDollars(price) })
  }
}

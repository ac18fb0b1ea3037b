import { randomUUID } from "node:crypto"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { launch } from "./launch.ts"
import { median, report } from "./measure.ts"

const LENGTHS = (process.env.BENCH_STEPS ?? "20,1900,9500").split(",").map(Number)
const ROUNDS = 50

const POLICY = `
tools:
  get_order: { effect: read }
  refund: { idempotent: true, operation: args.order_id }
facts:
  order: { from: get_order, key: item.order_id }
rules:
  - { id: knows, before: refund, must: args.order_id in facts.order }
  - { id: once, before: refund, once: args.order_id }
`

/** One session, which counts its steps and times its requests. */
class Conversation {
  readonly #urls: readonly string[]
  readonly #session = randomUUID()
  #requests = 0
  steps = 0
  times: number[] = []

  constructor(urls: readonly string[]) {
    this.#urls = urls
  }

  async post(route: string, body: object, expected?: string, to?: string): Promise<{ call?: string }> {
    const start = performance.now()
    const response = await fetch(`${to ?? this.#urls[this.#requests++ % this.#urls.length]}/api/guard/${route}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ session: this.#session, ...(expected && { requestId: randomUUID() }), ...body }),
    })
    const answer = (await response.json()) as { status?: string; call?: string }
    if (!response.ok || answer.status !== expected) throw new Error(`${route} gave ${JSON.stringify(answer)}`)
    this.times.push(performance.now() - start)
    return answer
  }

  /** A user's message, a read, a write, its denied repeat and a reply. */
  async round(): Promise<void> {
    const args = { order_id: `A${this.steps}` }
    await this.post("user", { text: `Please refund ${args.order_id}.` }, "ok")
    for (const tool of ["get_order", "refund"]) {
      const { call } = await this.post("call", { tool, args }, "allowed")
      await this.post("result", { call, result: args }, "ok")
    }
    await this.post("call", { tool: "refund", args }, "denied")
    await this.post("reply", { text: "It is refunded." }, "ok")
    this.steps += 5
  }
}

/** A request's time over HTTP, early and late in a session, on one server and on two that take turns. */
export default async function guardHttp(folder: string): Promise<void> {
  const policy = join(folder, "policy.yaml")
  writeFileSync(policy, POLICY)
  const serve = ["serve", "--port", "0", "--store", join(folder, "store"), "--policy", policy]
  const servers = [await launch(serve), await launch(serve)]
  const urls = servers.map(({ url }) => url)
  try {
    for (const length of LENGTHS.slice(1)) {
      const own = urls.slice(0, 1)
      const long = await grown(own, length)
      await compare(own, long, "one server")
      await long.post("begin", {}, undefined, urls[1])
      report(`opening ${long.steps} steps on another server`, `${long.times.at(-1)?.toFixed(0)} ms`)
    }
    await compare(urls, await grown(urls, LENGTHS[1] as number), "two servers")
  } finally {
    for (const { stop } of servers) await stop()
  }
}

async function grown(urls: readonly string[], steps: number): Promise<Conversation> {
  const conversation = new Conversation(urls)
  await conversation.post("begin", {})
  while (conversation.steps < steps) await conversation.round()
  conversation.times = []
  return conversation
}

/** Short and long take turns, so that both meet the same load and the same size of store. */
async function compare(urls: readonly string[], long: Conversation, where: string): Promise<void> {
  const [short, length, early] = [LENGTHS[0] as number, long.steps, [] as number[]]
  for (let round = 0; round < ROUNDS; round++) {
    const conversation = await grown(urls, short)
    await conversation.round()
    early.push(...conversation.times)
    await long.round()
  }
  const [first, late] = [median(early), median(long.times)]
  const flat = { text: "at most 1.25 times", met: late <= 1.25 * first }
  report(`a request at step ${short}; ${length}, ${where}`, `${first.toFixed(2)}; ${late.toFixed(2)} ms`, flat)
}

import { randomUUID } from "node:crypto"
import { ErrorCode, type JSONRPCRequest } from "@modelcontextprotocol/sdk/types.js"
import type { Confirmation, Execute, Session } from "../types.ts"
import { type Ask, askUser } from "./ask-user.ts"
import { type Answer, errorAnswer } from "./json-rpc.ts"
import { resultOf } from "./read-answer.ts"
import { IDEMPOTENCY_KEY, readCall } from "./read-call.ts"

type Params = JSONRPCRequest["params"]

interface Around {
  session: Session
  shadow: boolean
  /** The client's cancellation. */
  signal: AbortSignal
  send(params: Params): Promise<Answer>
  /** Absent where the client cannot show a form. */
  ask?: Ask
  log(line: string): void
}

/** Answers a `tools/call`. This is the only way by which one reaches the server. */
export async function guardCall(params: Params, around: Around): Promise<Answer> {
  const { session, shadow, signal, send, log } = around
  const call = readCall(params)
  if (typeof call === "string") {
    log(`refused: ${call}`)
    return errorAnswer(ErrorCode.InvalidParams, call)
  }
  const { tool, args, idempotencyKey } = call
  let answer = undefined as Answer | undefined
  const execute: Execute<unknown, unknown> = async (_, { idempotencyKey, attempt }) => {
    if (attempt > 1) log(`retry ${tool}: attempt ${attempt}`)
    answer = undefined
    answer = await send(shadow ? params : { ...params, _meta: { ...params?._meta, [IDEMPOTENCY_KEY]: idempotencyKey } })
    return resultOf(answer)
  }

  // With an id of its own, each of two equal calls gets its own confirmation.
  const options = { idempotencyKey, signal, callId: randomUUID() }
  let outcome = await session.call(tool, args, execute, options)
  // While the user thinks, facts may change and another rule may come to ask.
  while (outcome.status === "needs_confirmation") {
    const { confirmation } = outcome
    const obstacle = await confirm(confirmation, around)
    log(obstacle ? `unconfirmed ${tool}: ${obstacle}` : `confirmed ${tool}`)
    if (obstacle) return toolError(`${tool} did not run: it needs the user's confirmation, and ${obstacle}.`)
    outcome = await session.call(tool, args, execute, options)
    // A grant that a denial left unused must not let a later call through unasked. It may be gone already.
    if (outcome.status === "denied") await session.decline(confirmation).catch(() => {})
  }

  if (outcome.status === "ok") return answer as Answer
  if (outcome.status !== "denied") log(`${outcome.status} ${tool}: ${outcome.reason}`)
  const saysSo = answer && ("error" in answer || answer.result.isError)
  if (answer && (shadow || (outcome.status === "failed" && saysSo))) return answer
  return toolError(outcome.reason)
}

/** Gives why the call may not run, or nothing once it may. */
async function confirm(confirmation: Confirmation, { session, ask, signal }: Around): Promise<string | undefined> {
  const obstacle = ask
    ? await askUser(confirmation, ask, signal)
    : "this MCP client cannot ask for it, as it does not support form elicitation"
  const waits = session.confirmations.some(({ id }) => id === confirmation.id)
  if (!waits) return obstacle ?? "they did not answer in time"
  await (obstacle ? session.decline(confirmation) : session.confirm(confirmation))
  return obstacle
}

function toolError(text: string): Answer {
  return { result: { content: [{ type: "text", text }], isError: true } }
}

import type * as z from "zod"
import { checkShape } from "../base/check-shape.ts"
import { canonicalJson } from "../base/json.ts"
import { refuseMistakes, subjectIn } from "../base/mistakes.ts"
import { loadPolicy } from "../config/policy-file.ts"
import { createGuard, restoredLog, spent } from "../guard/create-guard.ts"
import { applyRequest } from "../guard/remote/apply-request.ts"
import { RemoteSession, type RemoteState } from "../guard/remote/remote-session.ts"
import { type GuardAction, type GuardRequest, requests } from "../guard/remote/shapes.ts"
import { newSession } from "../guard/saved-session.ts"
import { checkedSettings, type GuardSettings } from "../guard/settings.ts"
import type { Decision, GuardOptions } from "../guard/types.ts"
import { message } from "../messages/message.ts"
import { Refusal } from "../messages/refusal.ts"
import type { PolicyDefinition } from "../policy/definition.ts"
import { isWrite } from "../policy/tools.ts"
import type { GuardSpan } from "../run/guard-span.ts"
import type { Step, ToolStep } from "../run/run.ts"
import { KeptSessions } from "./kept-sessions.ts"

interface Opening extends Pick<GuardOptions, "mode" | "retry" | "confirmationTtlMs" | "recordContent"> {
  guard: number
  policy: string | PolicyDefinition
  reportsDecisions: boolean
  /** Guards that Python no longer holds. */
  closed: number[]
}

interface Request {
  guard: number
  action: GuardAction | "session" | "save" | "restore" | "forget"
  body: { session: string; saved?: string }
  traced: boolean
}

/** The callbacks and the tracer are Python's, so what they must hear goes back with the answer. */
interface Response {
  answer: object
  decisions: Decision[]
  spans: GuardSpan[]
  mustSave: boolean
}

const guards = new Map<number, LocalGuard>()

export async function open({ guard, closed, policy, reportsDecisions, ...options }: Opening): Promise<void> {
  for (const number of closed) guards.delete(number)
  guards.set(guard, new LocalGuard({ ...options, policy: await loadPolicy(policy) }, reportsDecisions))
}

export function request(asked: Request): Promise<Response> {
  return (guards.get(asked.guard) as LocalGuard).respond(asked)
}

/** The guard of a Python process. The other end is `python/src/nofluke/_guard/transport.py`. */
class LocalGuard {
  readonly #settings: GuardSettings
  readonly #sessions: KeptSessions
  readonly #open: (state: RemoteState) => RemoteSession
  #heard: Omit<Response, "answer"> = { decisions: [], spans: [], mustSave: false }
  readonly #sink = { isOff: true, receive: (span: GuardSpan) => this.#heard.spans.push(span) }
  #lastRequest: Promise<unknown> = Promise.resolve()

  constructor(options: GuardOptions, reportsDecisions: boolean) {
    const guard = createGuard(options)
    this.#settings = {
      ...checkedSettings(options),
      onDecision: reportsDecisions ? (decision) => this.#heard.decisions.push(decision) : undefined,
      spans: this.#sink,
    }
    this.#open = (state) => new RemoteSession(guard, this.#settings, state, spent)
    this.#sessions = new KeptSessions(this.#open)
  }

  /** One request at a time, so that what is heard belongs to it. None of them waits for anything outside. */
  respond(asked: Request): Promise<Response> {
    const response = this.#lastRequest.then(async () => {
      this.#heard = { decisions: [], spans: [], mustSave: false }
      this.#sink.isOff = !asked.traced
      const answer = await this.#answer(asked)
      return { answer, ...this.#heard }
    })
    this.#lastRequest = response.catch(() => {})
    return response
  }

  async #answer({ action, body }: Request): Promise<object> {
    const id = body.session
    if (action === "forget") {
      this.#sessions.delete(id)
      return {}
    }
    if (action === "restore") return this.#restore(id, body.saved as string)
    if (action === "begin") return applyRequest(this.#begin(parsed(action, body)), action, {})
    const session = this.#find(id)
    if (!session) throw new Refusal(404, message("no_such_session"))
    if (action === "save") return session.core.toJSON()
    if (action === "session") return applyRequest(session, "begin", {})
    const given = parsed(action, body)
    const answer: { status?: string; call?: string } = await applyRequest(session, action, given)
    const call = action === "result" ? (given as GuardRequest<"result">).call : answer.call
    this.#heard.mustSave = answer.status === "needs_confirmation" || (call !== undefined && this.#saves(session, call))
    return answer
  }

  #saves(session: RemoteSession, call: string): boolean {
    const { tool, guard } = (session.state.saved.steps as Step[])[Number(call) - 1] as ToolStep
    return isWrite(this.#settings.policy, tool) || guard?.confirmed !== undefined
  }

  #find(id: string): RemoteSession | undefined {
    const session = this.#sessions.get(id)
    if (session === "dropped") throw new Refusal(409, message("session_dropped"))
    return session
  }

  #begin({ session: id, context, system }: GuardRequest<"begin">): RemoteSession {
    const known = this.#find(id)
    if (!known) return this.#keep(id, newSession({ id, context, system }, this.#settings))
    for (const [field, value] of Object.entries({ context, system })) {
      if (value !== undefined && canonicalJson(value) !== canonicalJson(known.state.saved[field]))
        throw new Refusal(409, message("session_differs", { field }))
    }
    return known
  }

  #restore(id: string, saved: string): object {
    const known = this.#sessions.get(id)
    // Its result would find no call, or another call of the same number.
    if (typeof known === "object" && Object.keys(known.state.running).length > 0)
      throw new Refusal(409, message("session_in_use"))
    this.#keep(id, restoredLog(this.#settings, saved).state)
    return {}
  }

  #keep(id: string, saved: RemoteState["saved"]): RemoteSession {
    const session = this.#open({ saved, running: {} })
    this.#sessions.set(id, session)
    return session
  }
}

function parsed<Name extends GuardAction>(action: Name, body: unknown): GuardRequest<Name> {
  const shape: z.ZodType = requests[action]
  const { success, data } = shape.safeParse(body)
  if (!success) refuseMistakes(checkShape(shape, body, subjectIn(body, "the request")), () => `guard.${action}`)
  return data as GuardRequest<Name>
}

import { InputError } from "../../base/errors.ts"
import { message } from "../../messages/message.ts"
import { Refusal } from "../../messages/refusal.ts"
import type { Step } from "../../run/run.ts"
import { refuseReplay } from "../adapters/calls.ts"
import { passUserMessages } from "../adapters/conversation.ts"
import type { GuardAnswer, RemoteSession } from "./remote-session.ts"
import type { GuardAction, GuardRequest } from "./shapes.ts"

type Body<Name extends GuardAction> = Omit<GuardRequest<Name>, "session" | "requestId">
type Answer<Name extends GuardAction> = Name extends "begin" | "offer" ? object : GuardAnswer
type Handlers = {
  [Name in GuardAction]: (session: RemoteSession, body: GuardRequest<Name>) => Answer<Name> | Promise<Answer<Name>>
}

const HANDLERS: Handlers = {
  begin: ({ core, mode, unsettled }) => ({ session: core.id, mode, confirmations: core.confirmations, unsettled }),
  offer: ({ core }, { tools, named }) => ({ tools: named ? tools.filter(core.guard.names) : core.guard.offer(tools) }),
  user: ({ core, state }, { text, history }) => {
    if (history) passUserMessages(core, history, state.saved.steps as Step[])
    else core.user(text ?? undefined)
    return { status: "ok" }
  },
  check: async ({ core }, { tool, args, callId }) => ({ ...(await core.check(tool, args, { callId })) }),
  call: (session, body) => {
    const { tool, args, callId, once } = body
    const steps = session.state.saved.steps as Step[]
    const replay = once && refuseReplay(steps, { tool, args, callId, approved: once === "conversation" })
    return replay ? { ...replay } : session.call(body)
  },
  result: (session, body) => session.result(body),
  confirm: ({ core }, { confirmation }) => done(core.confirm(confirmation)),
  decline: ({ core }, { confirmation }) => done(core.decline(confirmation)),
  settle: (session, body) => done(session.settle(body)),
  reply: (session, body) => session.reply(body),
}

/**
 * Answers a request that its shape in `requests` has parsed. Those of one session are taken in turn. `begin` only
 * describes the session. A `Refusal` leaves the session's steps as they were.
 */
export function applyRequest<Name extends GuardAction>(
  session: RemoteSession,
  name: Name,
  body: Body<Name>,
): Promise<Answer<Name>> {
  return session.inTurn<Answer<Name>>(() => HANDLERS[name](session, body as GuardRequest<Name>))
}

/** The guard refuses an answer to what does not wait for one. */
async function done(answering: Promise<void>): Promise<GuardAnswer> {
  try {
    await answering
    return { status: "ok" }
  } catch (error) {
    throw error instanceof InputError
      ? new Refusal(409, message("answer_not_awaited", { detail: error.message }))
      : error
  }
}

import { InputError } from "../../base/input-error.ts"
import { GivenUp } from "../../monitor/deadline.ts"
import type { Monitor } from "../../monitor/monitor.ts"
import { Refusal } from "../refusal.ts"
import type { Answer, RemoteSession } from "./remote-session.ts"
import { type Opened, Sessions } from "./sessions.ts"
import type { Asked } from "./shapes.ts"

const OK = { status: "ok" }

export type GuardJobs = ReturnType<typeof guardJobs>

export function guardJobs(monitor: Monitor) {
  const sessions = new Sessions(monitor)
  const change =
    <Body extends Pick<Asked<"user">, "session" | "requestId">>(
      route: string,
      apply: (session: RemoteSession, body: Body) => Answer | Promise<Answer>,
    ) =>
    (body: Body): Promise<Answer> =>
      sessions
        .change({
          request: { ...body, route },
          concludes: !["user", "call", "reply"].includes(route),
          apply: (session) => apply(session, body),
        })
        .catch((error) => {
          if (!(error instanceof GivenUp && ["call", "reply"].includes(route))) return refuse(error)
          return { status: "denied", reason: `This could not be checked: the policy ${error.message}.`, rules: [] }
        })
  return {
    guardBegin: async (body: Asked<"begin">) => shown(await sessions.begin(body).catch(refuse)),
    guardSession: async ({ session }: { session: string }) => shown(await sessions.open(session).catch(refuse)),
    guardOffer: async ({ session, tools }: Asked<"offer">) => ({
      tools: (await sessions.open(session).catch(refuse)).session.core.guard.offer(tools),
    }),
    guardUser: change<Asked<"user">>("user", ({ core }, { text }) => {
      core.user(text)
      return OK
    }),
    guardCall: change<Asked<"call">>("call", (session, body) => session.call(body)),
    guardResult: change<Asked<"result">>("result", (session, body) => session.result(body)),
    guardConfirm: change<Asked<"answer">>("confirm", ({ core }, body) => done(core.confirm(body.confirmation))),
    guardDecline: change<Asked<"answer">>("decline", ({ core }, body) => done(core.decline(body.confirmation))),
    guardSettle: change<Asked<"settle">>("settle", (session, body) => done(session.settle(body))),
    guardReply: change<Asked<"reply">>("reply", (session, body) => session.reply(body)),
  }
}

function refuse(error: unknown): never {
  throw error instanceof GivenUp ? new Refusal(422, `The policy ${error.message}. The session is as it was.`) : error
}

function shown({ session, kept: { mode } }: Opened): object {
  return { session: session.core.id, mode, confirmations: session.core.confirmations, unsettled: session.unsettled }
}

/** The guard refuses an answer to what does not wait for one. */
async function done(answering: Promise<void>): Promise<Answer> {
  try {
    await answering
    return OK
  } catch (error) {
    throw error instanceof InputError ? new Refusal(409, error.message) : error
  }
}

import type * as z from "zod"
import { answers, type GuardAction, type GuardRequest, named, requests } from "../../guard/remote/shapes.ts"
import { message } from "../../messages/message.ts"
import { Refusal } from "../../messages/refusal.ts"
import { GivenUp } from "../../monitor/deadline.ts"
import type { Monitor } from "../../monitor/monitor.ts"
import { Dispatcher } from "../guard/dispatcher.ts"
import { type ChangeName, DECIDES_WITHIN_MS, Sessions } from "../guard/sessions.ts"
import { oneForEach, type Route, route, type ServerParts } from "../route.ts"
import type { Thread, Threads } from "../threads.ts"

const sessionsOf = oneForEach((monitor: Monitor) => new Sessions(monitor))
const dispatcherOf = oneForEach((threads: Threads) => new Dispatcher(threads))

export const guardBegin = post("begin", "Begin a guard session, or resume the one of this id", (sessions, body) =>
  sessions.begin(body),
)
export const guardOffer = post("offer", "Keep the tools that the model may be offered", (sessions, body) =>
  sessions.read("offer", body),
)
export const guardUser = change("user", "Take in what the user said")
export const guardCheck = change("check", "Say what a call would get now, and ask for a confirmation that it needs")
export const guardCall = change("call", "Decide a tool call, before it runs")
export const guardResult = change("result", "Report how an allowed call went")
export const guardConfirm = change("confirm", "Let a held call go through once, on the user's act")
export const guardDecline = change("decline", "Refuse a held call, or take a confirmation back")
export const guardSettle = change("settle", "Say what became of an unsettled write")
export const guardReply = change("reply", "Check a reply, before it leaves")

export const getGuardSession = route({
  method: "get",
  path: "/api/guard/session",
  summary: "List a session's waiting confirmations and unsettled writes",
  query: named,
  response: answers.begin as z.ZodType,
  thread: "guard",
  dispatch: (send, { project, query }, server) => inTurn(server, project, query.session, send),
  job: (monitor, { query }) => sessionsOf(monitor).read("begin", query).catch(refuse),
})

function post<Name extends GuardAction>(
  name: Name,
  summary: string,
  work: (sessions: Sessions, body: GuardRequest<Name>) => Promise<object>,
): Route {
  return route({
    method: "post",
    path: `/api/guard/${name}`,
    summary,
    body: requests[name] as z.ZodType<{ session: string }>,
    response: answers[name] as z.ZodType,
    thread: "guard",
    dispatch: (send, { project, body }, server) => inTurn(server, project, body.session, send),
    job: (monitor, { body }) => work(sessionsOf(monitor), body as GuardRequest<Name>).catch(refuse),
  })
}

/** A route that changes its session. */
function change(name: ChangeName, summary: string): Route {
  return post(name, summary, (sessions, body) =>
    sessions.change(name, body).catch((error) => {
      if (!(error instanceof GivenUp && ["check", "call", "reply"].includes(name))) throw error
      return { status: "denied", reason: `This could not be checked: the policy ${error.message}.`, rules: [] }
    }),
  )
}

function inTurn(
  { settings: { projects }, threads }: ServerParts,
  project: string,
  session: string,
  send: (to: Thread) => Promise<unknown>,
): Promise<unknown> {
  if ((projects.own.get(project) ?? projects.usual).policy === undefined)
    throw new Refusal(409, message("no_policy_to_enforce"))
  return dispatcherOf(threads).inTurn(project, session, send)
}

function refuse(error: unknown): never {
  if (!(error instanceof GivenUp)) throw error
  const values = { ranOutOf: error.ranOutOf, seconds: DECIDES_WITHIN_MS / 1000 }
  throw new Refusal(422, message("session_policy_stopped", values))
}

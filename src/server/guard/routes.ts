import { bodyLimit } from "hono/body-limit"
import type * as z from "zod"
import type { ProjectSettings } from "../../monitor/project-settings.ts"
import type { Api } from "../api.ts"
import { Refusal } from "../refusal.ts"
import type { Threads } from "../threads.ts"
import { Dispatcher } from "./dispatcher.ts"
import type { GuardJobs } from "./jobs.ts"
import { MAX_REQUEST_BYTES } from "./limits.ts"
import { answers, named, requests } from "./shapes.ts"

export function guardRoutes(api: Api, threads: Threads, { usual, own }: ProjectSettings): void {
  const dispatcher = new Dispatcher(threads)
  const run = async <Job extends keyof GuardJobs>(
    project: string,
    job: Job,
    given: Parameters<GuardJobs[Job]>[0],
  ): Promise<object> => {
    if ((own.get(project) ?? usual).policy === undefined)
      throw new Refusal(409, "This server has no policy to enforce. Start it with --policy.")
    return dispatcher.inTurn(project, given.session, (thread) => thread.run(job as keyof GuardJobs, given as never))
  }
  const post = <Job extends keyof GuardJobs>(
    name: string,
    job: Job,
    body: z.ZodType<Parameters<GuardJobs[Job]>[0]>,
    response: z.ZodType,
    summary: string,
  ): void =>
    api.add({ method: "post", path: `/api/guard/${name}`, summary, body, response }, (given) =>
      run(given.project, job, given.body),
    )

  const onError = (): never => {
    throw new Refusal(413, `The body is over the guard's limit of ${MAX_REQUEST_BYTES / 2 ** 20} MiB.`)
  }
  api.app.post("/api/guard/*", bodyLimit({ maxSize: MAX_REQUEST_BYTES, onError }))

  post("begin", "guardBegin", requests.begin, answers.session, "Begin a guard session, or resume the one of this id")
  post("offer", "guardOffer", requests.offer, answers.offer, "Keep the tools that the model may be offered")
  post("user", "guardUser", requests.user, answers.done, "Take in what the user said")
  post("call", "guardCall", requests.call, answers.call, "Decide a tool call, before it runs")
  post("result", "guardResult", requests.result, answers.result, "Report how an allowed call went")
  post("confirm", "guardConfirm", requests.answer, answers.done, "Let a held call go through once, on the user's act")
  post("decline", "guardDecline", requests.answer, answers.done, "Refuse a held call, or take a confirmation back")
  post("settle", "guardSettle", requests.settle, answers.done, "Say what became of an unsettled write")
  post("reply", "guardReply", requests.reply, answers.reply, "Check a reply, before it leaves")
  api.add(
    {
      method: "get",
      path: "/api/guard/session",
      summary: "List a session's waiting confirmations and unsettled writes",
      query: named,
      response: answers.session,
    },
    ({ query, project }) => run(project, "guardSession", query),
  )
}

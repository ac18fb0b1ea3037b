import * as z from "zod"
import type { Api, Request } from "../api.ts"
import * as shapes from "../api-shapes.ts"
import type { Thread } from "../threads.ts"

const whole = z.coerce.number<number>("must be a number.").int()
const heading = z.looseObject({
  id: z.string(),
  name: z.string(),
  createdAt: z.string(),
  agent: z.string().optional(),
})
const gate = z.looseObject({ status: z.enum(["passed", "failed", "undecided"]), reasons: z.array(z.string()) })
const asInReports = z.looseObject({}).describe("As in a --json report.")
const row = z.looseObject({
  id: z.string(),
  case: z.string().optional(),
  variant: z.string().optional(),
  trial: z.int().optional(),
  verdict: shapes.verdict,
  outcome: shapes.status,
  process: shapes.status,
  broken: z.array(z.string()).describe("The ids of the broken rules."),
})

export function evaluationRoutes(api: Api, reader: Thread): void {
  const idOf = ({ req }: Request): string => req.param("id") ?? ""
  const asJson = (request: Request, json: string): Response =>
    request.body(json, 200, { "content-type": "application/json" })

  api.add(
    {
      method: "get",
      path: "/api/evaluations",
      summary: "List evaluations, newest first",
      query: z.strictObject({ limit: whole.min(1).max(100_000).default(100) }),
      response: z.looseObject({ evaluations: z.array(heading), more: z.boolean().describe("There are older ones.") }),
    },
    ({ query, project }) => reader.of(project).run("evaluations", query.limit),
  )
  api.add(
    {
      method: "get",
      path: "/api/evaluations/{id}",
      summary: "Get an evaluation with its figures",
      response: heading.extend({
        conclusion: z.looseObject({ summary: asInReports, gate }).describe("Absent until it has finished.").optional(),
      }),
    },
    async ({ project }, request) => asJson(request, await reader.of(project).run("evaluation", idOf(request))),
  )
  api.add(
    {
      method: "get",
      path: "/api/evaluations/{id}/runs",
      summary: "List an evaluation's runs, in the order graded",
      query: z.strictObject({ offset: whole.min(0).default(0).describe("The `next` of the page before.") }),
      response: z.looseObject({ runs: z.array(row), next: z.int().optional() }),
    },
    async ({ query, project }, request) =>
      asJson(request, await reader.of(project).run("rows", idOf(request), query.offset)),
  )
  api.add(
    {
      method: "get",
      path: "/api/evaluations/{id}/run",
      summary: "Get a run of an evaluation with its grade",
      query: z.strictObject({ id: z.string().describe("The run's id, which may hold any character.") }),
      response: shapes.run.omit({ revision: true, judging: true }),
    },
    async ({ query, project }, request) =>
      asJson(request, await reader.of(project).run("evaluatedRun", idOf(request), query.id)),
  )
  api.add(
    {
      method: "get",
      path: "/api/evaluations/{id}/comparison",
      summary: "Compare an evaluation with a baseline, under its own gate",
      query: z.strictObject({ baseline: z.string().min(1) }),
      response: z.looseObject({ gate, comparison: asInReports.optional(), warnings: z.array(z.string()) }),
    },
    async ({ query, project }, request) =>
      asJson(request, await reader.of(project).run("comparison", query.baseline, idOf(request))),
  )
}

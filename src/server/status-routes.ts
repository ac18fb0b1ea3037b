import * as z from "zod"
import manifest from "../../package.json" with { type: "json" }
import type { Api } from "./api.ts"
import { openApiDocument } from "./openapi.ts"
import { Refusal } from "./refusal.ts"
import type { Thread } from "./threads.ts"

export function statusRoutes(api: Api, reader: Thread, whyNotReady: () => Promise<string>): void {
  api.add(
    {
      method: "get",
      path: "/healthz",
      summary: "Whether the server is up",
      description: "It needs no token.",
      response: z.looseObject({ status: z.literal("ok") }),
    },
    () => ({ status: "ok" }),
  )
  api.add(
    {
      method: "get",
      path: "/readyz",
      summary: "Whether the server stores and grades telemetry",
      description:
        "It needs no token, and answers 503 with the cause while the store does not answer, telemetry is refused or grading has stopped.",
      response: z.looseObject({ status: z.literal("ready") }),
    },
    async () => {
      const why = await whyNotReady()
      if (why) throw new Refusal(503, why)
      return { status: "ready" }
    },
  )
  api.add(
    {
      method: "get",
      path: "/api/status",
      summary: "How far grading is behind",
      response: z.looseObject({
        version: z.string(),
        project: z.string().describe("The one that the token is for."),
        pending: z.int().describe("Traces that have yet to settle."),
      }),
    },
    async ({ project }) => ({ version: manifest.version, project, pending: await reader.of(project).run("pending") }),
  )
  api.add({ method: "get", path: "/api/openapi.json", summary: "This document" }, () => openApiDocument(api.routes))
}

import * as z from "zod"
import manifest from "../../../package.json" with { type: "json" }
import { Refusal } from "../../messages/refusal.ts"
import { whyNotReady } from "../health.ts"
import { route } from "../route.ts"

export const getHealth = route({
  method: "get",
  path: "/healthz",
  summary: "Whether the server is up",
  description: "It needs no token.",
  response: z.object({ status: z.literal("ok") }),
  handle: () => ({ status: "ok" as const }),
})

export const getReadiness = route({
  method: "get",
  path: "/readyz",
  summary: "Whether the server stores and grades telemetry",
  description:
    "It needs no token, and answers 503 with the cause while the store does not answer, telemetry is refused or grading has stopped.",
  response: z.object({ status: z.literal("ready") }),
  async handle(_, { settings, directory, health }) {
    const why = await whyNotReady(() => directory.refresh(), health, settings.host)
    if (why) throw new Refusal(503, why)
    return { status: "ready" as const }
  },
})

export const getStatus = route({
  method: "get",
  path: "/api/status",
  summary: "How far grading is behind",
  response: z.object({
    version: z.string(),
    project: z.string().describe("The one that the token is for."),
    scope: z.enum(["read", "write"]).describe("What the token may do."),
    pending: z.int().describe("Traces that have yet to settle."),
  }),
  thread: "reader",
  job: async ({ store }, { project, scope }) => ({
    version: manifest.version,
    project,
    scope: scope === "write" ? scope : ("read" as const),
    pending: await store.traffic.pending(),
  }),
})

export const getOpenApi = route({
  method: "get",
  path: "/api/openapi.json",
  summary: "This document",
  handle: async (_, { routes }) => (await import("../openapi.ts")).openApiDocument(routes),
})

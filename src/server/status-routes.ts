import * as z from "zod"
import manifest from "../../package.json" with { type: "json" }
import type { Api } from "./api.ts"
import type { Directory } from "./directory.ts"
import { openApiDocument } from "./openapi.ts"
import type { Thread } from "./threads.ts"

export function statusRoutes(api: Api, reader: Thread, directory: Directory): void {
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
      summary: "Whether the server can reach its store",
      description: "It needs no token, and answers 503 while the store does not answer.",
      response: z.looseObject({ status: z.literal("ready") }),
    },
    () => directory.refresh().then(() => ({ status: "ready" })),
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

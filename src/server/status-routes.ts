import * as z from "zod"
import manifest from "../../package.json" with { type: "json" }
import type { Api } from "./api.ts"
import { openApiDocument } from "./openapi.ts"
import type { Thread } from "./threads.ts"

export function statusRoutes(api: Api, reader: Thread): void {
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
      path: "/api/status",
      summary: "How far grading is behind",
      response: z.looseObject({ version: z.string(), pending: z.int().describe("Traces that have yet to settle.") }),
    },
    async () => ({ version: manifest.version, pending: await reader.run("pending") }),
  )
  api.add({ method: "get", path: "/api/openapi.json", summary: "This document" }, () => openApiDocument(api.routes))
}

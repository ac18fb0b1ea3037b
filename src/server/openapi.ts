import * as z from "zod"
import manifest from "../../package.json" with { type: "json" }
import type { Route } from "./api.ts"

const JSON_TYPE = "application/json"

export function openApiDocument(routes: readonly Route[]): object {
  const paths: Record<string, object> = {}
  for (const route of routes) paths[route.path] = { ...paths[route.path], [route.method]: operationOf(route) }
  return {
    openapi: "3.1.0",
    info: { title: "nofluke", version: manifest.version },
    components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
    security: [{ token: [] }, {}],
    paths,
  }
}

function operationOf({ path, summary, description, query, body, accepts, response, responseType }: Route): object {
  const { properties = {}, required = [] } = query ? schemaOf(query, "input") : {}
  const parameters = [
    ...[...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
      name,
      in: "path",
      required: true,
      schema: { type: "string" },
    })),
    ...Object.entries(properties).map(([name, schema]) => ({
      name,
      in: "query",
      required: required.includes(name),
      schema,
    })),
  ]
  const opaque = accepts && Object.fromEntries(accepts.map((type) => [type, {}]))
  const content = body ? { [JSON_TYPE]: { schema: schemaOf(body, "input") } } : opaque
  const answer = response ? { [responseType ?? JSON_TYPE]: { schema: schemaOf(response, "output") } } : opaque
  const refusal = opaque ?? { [JSON_TYPE]: { schema: schemaOf(z.looseObject({ error: z.string() }), "output") } }
  return {
    summary,
    description,
    parameters,
    requestBody: content && { required: true, content },
    responses: {
      200: { description: "Done.", content: answer },
      default: { description: "Refused, with the reason. After 429 or 503, try again.", content: refusal },
    },
  }
}

function schemaOf(shape: z.ZodType, io: "input" | "output"): z.core.JSONSchema.JSONSchema {
  const { $schema: _, ...schema } = z.toJSONSchema(shape, { io })
  return schema
}

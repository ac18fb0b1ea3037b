import type { HttpBindings } from "@hono/node-server"
import { type Context, Hono } from "hono"
import type * as z from "zod"
import { checkShape } from "../base/check-shape.ts"
import { parseKeepingDigits } from "../base/json.ts"
import { subjectIn } from "../base/subject.ts"
import { Refusal } from "./refusal.ts"

export type Environment = { Bindings: HttpBindings; Variables: { project: string } }
export type Request = Context<Environment>

/** What a route takes is checked by the very schemas that document it. */
export interface Route<Query extends z.ZodObject = z.ZodObject, Body extends z.ZodType = z.ZodType> {
  method: "get" | "post" | "delete"
  /** Such as `/api/runs/{id}`. */
  path: string
  summary: string
  description?: string
  query?: Query
  body?: Body
  /** The media types of a body that the route reads by itself. */
  accepts?: string[]
  response?: z.ZodType
  /** The default is JSON. */
  responseType?: string
}

interface Given<Query, Body> {
  query: z.output<Query>
  body: z.output<Body>
  /** The one that the request's token is for. */
  project: string
}

const MISTAKES_SHOWN = 10

export class Api {
  readonly app = new Hono<Environment>()
  readonly routes: Route[] = []

  /** The handler gives a `Response`, or what to answer as JSON. */
  add<Query extends z.ZodObject, Body extends z.ZodType>(
    route: Route<Query, Body>,
    handle: (given: Given<Query, Body>, request: Request) => object | Promise<object>,
  ): void {
    this.routes.push(route)
    this.app[route.method](route.path.replace(/\{(\w+)\}/g, ":$1"), async (request) => {
      const query = route.query && checked(route.query, queryOf(request), "The query")
      const body = route.body && checked(route.body, await bodyOf(request), "The body")
      const answer = await handle({ query, body, project: request.get("project") } as Given<Query, Body>, request)
      return answer instanceof Response ? answer : request.json(answer)
    })
  }
}

function checked(shape: z.ZodType, value: unknown, whole: string): unknown {
  const { success, data } = shape.safeParse(value)
  if (success) return data
  const mistakes = checkShape(shape, value, subjectIn(value, whole)).slice(0, MISTAKES_SHOWN)
  throw new Refusal(400, mistakes.map(({ message }) => message).join(" "))
}

function queryOf({ req }: Request): Record<string, string> {
  const repeated = Object.entries(req.queries()).find(([, values]) => values.length > 1)
  if (repeated) throw new Refusal(400, `The query gives "${repeated[0]}" more than once.`)
  return req.query()
}

async function bodyOf({ req }: Request): Promise<unknown> {
  const bytes = await req.arrayBuffer()
  try {
    return parseKeepingDigits(new TextDecoder("utf-8", { fatal: true }).decode(bytes) || "{}")
  } catch {
    throw new Refusal(400, "The body is not JSON in UTF-8.")
  }
}

import type { HttpBindings } from "@hono/node-server"
import type { Context } from "hono"
import type * as z from "zod"
import { isRecord } from "../base/json.ts"
import type { Monitor } from "../monitor/monitor.ts"
import type { ProjectSettings } from "../monitor/project-settings.ts"
import type { Team } from "../queue/team.ts"
import type { Grant, TokenScope } from "../store/projects/tokens.ts"
import type { Offer } from "../store/workers/members.ts"
import type { AccessSettings } from "./access.ts"
import type { Directory } from "./directory.ts"
import type { Health } from "./health.ts"
import type { Thread, Threads } from "./threads.ts"

export interface ServerSettings extends AccessSettings {
  port: number
  projects: ProjectSettings
  /** On PostgreSQL, where grading goes through the queue. */
  team?: { team: Team; offer: Offer; takesJobs: boolean }
  /** Without it, nothing expires. */
  retentionMs?: number
  reread: boolean
  warn(message: string): void
  note(message: string): void
}

/** What the main thread of a running server has. */
export interface ServerParts {
  settings: ServerSettings
  /** By operation id. */
  routes: ReadonlyMap<string, Route>
  threads: Threads
  directory: Directory
  health: Health
}

export type ApiEnvironment = { Bindings: HttpBindings; Variables: Grant }
export type ApiContext = Context<ApiEnvironment>

/** A request, once it has been checked. Plain data, as it crosses to a thread. */
export interface RouteInput<Query = z.ZodObject, Body = z.ZodType> {
  query: z.output<Query>
  body: z.output<Body>
  /** The `{id}` of the path. */
  id: string
  /** The one that the request's token is for. */
  project: string
  scope: TokenScope
}

/** What a route takes is checked by the very schemas that document it, and its code must give what `response` says. */
interface Operation<Query, Body, Result> {
  method: "get" | "post" | "delete"
  /** Such as `/api/runs/{id}`. */
  path: string
  summary: string
  description?: string
  query?: Query
  body?: Body
  /** The media types of a body that the route reads by itself. */
  accepts?: string[]
  response?: Result
  /** The default is JSON. */
  responseType?: string
}

interface InThread<Input, Output> {
  thread: keyof Threads
  /** It gives what is large as text, so that the main thread never holds it as objects. */
  job(monitor: Monitor, input: Input): Promise<Output | string>
  /** Runs in the main thread, and decides when the job is sent, or to which other thread. */
  dispatch?(send: (to?: Thread) => Promise<unknown>, input: Input, server: ServerParts, c: ApiContext): Promise<unknown>
}

interface InMainThread<Input, Output> {
  handle(input: Input, server: ServerParts, c: ApiContext): Output | Response | Promise<Output | Response>
}

export type Route<Query = z.ZodObject, Body = z.ZodType, Result = z.ZodType> = Operation<Query, Body, Result> &
  (InThread<RouteInput<Query, Body>, z.output<Result>> | InMainThread<RouteInput<Query, Body>, z.output<Result>>)

/** Export it from a file that `modules.ts` lists. The name of the export is the route's operation id. */
export function route<Query extends z.ZodObject, Body extends z.ZodType, Result extends z.ZodType>(
  definition: Route<Query, Body, Result>,
): Route {
  return definition as Route
}

export const isRoute = (value: unknown): value is Route => isRecord(value) && "method" in value && "path" in value

/** State that outlasts a request: one for each server in the main thread, or for each project's monitor in a job. */
export function oneForEach<Owner extends object, State>(make: (owner: Owner) => State): (owner: Owner) => State {
  const made = new WeakMap<Owner, State>()
  return (owner) => {
    if (!made.has(owner)) made.set(owner, make(owner))
    return made.get(owner) as State
  }
}

import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import type { Run } from "../src/index.ts"
import { type Server, startServer } from "../test/browser/support/start-server.ts"
import { until } from "../test/browser/support/until.ts"
import { corpus } from "../test/corpus/data.ts"
import { RUNS, writeRuns } from "./grade.ts"
import { LARGE_RESULT_BYTES, LONG_TRACE, longTrace, STEPS } from "./long-trace.ts"
import { CLI, measure, ROOT } from "./measure.ts"
import { SPANS_PER_TRACE, send } from "./traffic.ts"

const RETAIL = corpus("tau/retail.policy.yaml")
const REFUND = join(ROOT, "examples/transcripts/refund.policy.yaml")
const SETTLE_LIMIT_MS = 3_600_000

export interface PageStore {
  folder: string
  policy: string
}

/** It holds the long run twice: as the server received it, and graded from its export. */
export function longRunStore(parent: string): Promise<PageStore> {
  return kept({ folder: join(parent, "long-run"), policy: REFUND }, async (store) => {
    const run = await received(store, async (server) => {
      await server.post("/v1/traces", longTrace())
      await settled(server)
      return server.get<Run>(`/api/runs/${LONG_TRACE}`)
    })
    const isLarge = run.steps.some((step) => step.kind === "tool" && String(step.result).length >= LARGE_RESULT_BYTES)
    if (run.steps.length !== STEPS || !isLarge)
      throw new Error(`The long run has ${run.steps.length} steps, and ${isLarge ? "its" : "no"} large result.`)
    grade(store, (file) => writeFileSync(file, JSON.stringify(run)))
  })
}

export function trafficStore(parent: string): Promise<PageStore> {
  return kept({ folder: join(parent, `traffic-${RUNS}`), policy: RETAIL }, (store) =>
    received(store, async (server) => {
      await send(server.url, (spans) => spans < RUNS * SPANS_PER_TRACE)
      await settled(server)
    }),
  )
}

export function evaluationStore(parent: string): Promise<PageStore> {
  return kept({ folder: join(parent, `evaluation-${RUNS}`), policy: RETAIL }, async (store) => grade(store, writeRuns))
}

/** Makes the store, unless an earlier benchmark finished it. */
async function kept(store: PageStore, make: (store: PageStore) => Promise<void>): Promise<PageStore> {
  const mark = join(store.folder, "finished")
  if (existsSync(mark)) return store
  rmSync(store.folder, { recursive: true, force: true })
  mkdirSync(store.folder, { recursive: true })
  await make(store)
  writeFileSync(mark, "")
  return store
}

async function received<Result>(
  { folder, policy }: PageStore,
  work: (server: Server) => Promise<Result>,
): Promise<Result> {
  const server = await startServer(folder, { args: ["--policy", policy, "--settle", "1s"] })
  return work(server).finally(server.stop)
}

function settled(server: Server): Promise<void> {
  const isSettled = async (): Promise<boolean> => (await server.get<{ pending: number }>("/api/status")).pending === 0
  return until("the traces to settle", isSettled, SETTLE_LIMIT_MS)
}

function grade({ folder, policy }: PageStore, write: (file: string) => void): void {
  const file = join(folder, "runs.jsonl")
  write(file)
  measure([CLI, "grade", "runs.jsonl", "--policy", policy, "--no-gate"], folder)
  rmSync(file)
}

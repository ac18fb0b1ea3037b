import { parseDuration } from "../base/duration.ts"
import { CaseBook } from "../learn/promote/case-book.ts"
import { policySource } from "../learn/trial/policy-text.ts"
import { configure } from "../monitor/configure.ts"
import type { JudgingPlan } from "../monitor/judging/plan.ts"
import type { MonitorSettings } from "../monitor/monitor.ts"
import { compilePattern } from "../monitor/redaction/redactor.ts"
import type { PolicyDefinition } from "../policy/definition.ts"
import { NO_POLICY, type Policy } from "../policy/policy.ts"
import { amounts } from "../report/content/spending.ts"
import { percent } from "../report/content/words.ts"
import { checkAccess } from "../server/access.ts"
import { startServer } from "../server/serve.ts"
import { loadPolicy } from "../sources/policy-file.ts"
import { loadPrices } from "../sources/price-file.ts"
import { MODULE } from "../sources/read-document.ts"
import { openStore } from "../store/open-store.ts"
import { storeKey } from "../store/store-key.ts"
import { loadConfig } from "../suite/config/project-config.ts"
import { printNote, printWarning } from "./messages.ts"

interface Options {
  policy?: string
  prices?: string
  config?: string
  cases?: string
  port?: number
  host?: string
  allowHost?: string[]
  settle?: string
  idle?: string
  redact?: string[]
  retention?: string
  reread?: boolean
  store: string
}

const REPEAT_WARNING_MS = 60_000
const WARNINGS_PER_REPEAT = 100

export async function serve(options: Options): Promise<void> {
  const config = await loadConfig(options.config)
  const {
    prices = config.monitor?.prices,
    port = 4318,
    host = "127.0.0.1",
    settle = "5s",
    idle = "30m",
    redact = [],
    retention,
    store,
  } = options
  const token = process.env.NOFLUKE_TOKEN || undefined
  const ingestToken = process.env.NOFLUKE_INGEST_TOKEN || undefined
  const access = { host, names: options.allowHost ?? [], token, ingestToken }
  checkAccess(access)
  for (const pattern of redact) compilePattern(pattern)
  const policyFile = options.policy ?? config.monitor?.policy
  const { loaded, policy } = await checkedPolicy(policyFile)
  const { plan, ...configured } = configure(config, loaded, await loadPrices(prices))
  if (options.cases !== undefined) await CaseBook.open(options.cases)
  if (plan) announce(plan)
  await (await openStore(store)).close()

  const values = [token, ingestToken].filter((value) => value !== undefined)
  const redaction = { key: storeKey(store), patterns: redact, values }
  const server = await startServer({
    ...access,
    port,
    monitor: {
      ...configured,
      store,
      policy,
      policySource: await policySource(policyFile),
      cases: options.cases,
      prices,
      settleMs: parseDuration(settle),
      idleMs: parseDuration(idle),
      redaction,
    },
    retentionMs: retention === undefined ? undefined : parseDuration(retention),
    reread: options.reread ?? false,
    warn: seldom(printWarning),
    note: printNote,
  })
  const stopped = signalled()
  printNote(
    `nofluke is listening on ${server.url}\n  Send telemetry: OTEL_EXPORTER_OTLP_ENDPOINT=${server.url}\n  Open the app: ${server.url}/`,
  )
  await stopped
  await server.stop()
}

async function checkedPolicy(path: string | undefined): Promise<{ loaded: Policy; policy: MonitorSettings["policy"] }> {
  if (path === undefined) {
    printWarning("There is no --policy, so runs are stored and their process is not graded.")
    return { loaded: NO_POLICY, policy: undefined }
  }
  const loaded = await loadPolicy(path)
  loaded.warnings.forEach(printWarning)
  return { loaded, policy: MODULE.test(path) ? path : (loaded.definition as PolicyDefinition) }
}

function announce({ sample, model, budget }: JudgingPlan): void {
  const limit = budget ? `, for at most ${amounts({ [budget.currency]: budget.amount })} a day` : ""
  printNote(`Judging ${percent(sample)} of runs with ${model}${limit}.`)
  if (!budget) printWarning("The judge has no `budget`. `nofluke estimate` shows what it will cost.")
}

/** A second signal ends the process at once, which loses nothing that was acknowledged. */
function signalled(): Promise<void> {
  return new Promise((resolve) => {
    const stop = (): void => {
      process.off("SIGINT", stop).off("SIGTERM", stop)
      resolve()
    }
    process.on("SIGINT", stop).on("SIGTERM", stop)
  })
}

/** An exporter repeats its mistake every few seconds. */
function seldom(print: (message: string) => void): (message: string) => void {
  const recent = new Set<string>()
  setInterval(() => recent.clear(), REPEAT_WARNING_MS).unref()
  return (message) => {
    if (recent.has(message) || recent.size > WARNINGS_PER_REPEAT) return
    recent.add(message)
    print(recent.size > WARNINGS_PER_REPEAT ? "Further warnings of this minute are not shown." : message)
  }
}

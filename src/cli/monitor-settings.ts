import { readFile } from "node:fs/promises"
import manifest from "../../package.json" with { type: "json" }
import { parseDuration } from "../base/duration.ts"
import { fingerprint } from "../config/fingerprint.ts"
import { loadPolicy, policySource } from "../config/policy-file.ts"
import { loadPrices } from "../config/price-file.ts"
import { configOf, loadConfig, type ProjectConfig } from "../config/project-config.ts"
import { MODULE } from "../config/read-document.ts"
import { amounts, percent } from "../messages/figures.ts"
import { bilingual } from "../messages/language.ts"
import { SCORES } from "../monitor/alerts/destination.ts"
import { configure } from "../monitor/configure.ts"
import type { JudgingPlan } from "../monitor/judging/plan.ts"
import type { MonitorSettings } from "../monitor/monitor.ts"
import type { ProjectSettings } from "../monitor/project-settings.ts"
import type { PolicyDefinition } from "../policy/definition.ts"
import { NO_POLICY } from "../policy/policy.ts"
import { compilePattern, type RedactionSettings } from "../redaction/redactor.ts"
import type { Offer } from "../store/workers/members.ts"
import { printNote, printWarning } from "./messages.ts"

const w = bilingual({
  noPolicy: [
    (whose: string, project: string | undefined) =>
      `${whose}There is no ${project ? "policy" : "--policy"}, so runs are stored and their process is not graded.`,
    (whose, project) => `${whose}${project ? "没有策略" : "没有指定 --policy"}，因此只存储运行，不对过程评分。`,
  ],
  judging: [
    (share: string, model: string, budget?: string) =>
      `Judging ${share} of runs with ${model}${budget ? `, for at most ${budget} a day` : ""}.`,
    (share, model, budget) => `用 ${model} 评审 ${share} 的运行${budget ? `，每天最多花费 ${budget}` : ""}。`,
  ],
  noBudget: [
    (whose: string) => `${whose}The judge has no \`budget\`. \`nofluke estimate\` shows what it will cost.`,
    (whose) => `${whose}评审模型没有设置 \`budget\`。可用 \`nofluke estimate\` 估算费用。`,
  ],
})

export interface MonitorOptions {
  policy?: string
  prices?: string
  config?: string
  cases?: string
  settle?: string
  idle?: string
  redact?: string[]
  store: string
}

type Section = Omit<MonitorSettings, "redaction">

export interface Monitoring {
  /** The projects that have a section in the config. */
  named: string[]
  /** All that decides a grade, so that a worker takes only the jobs of servers that would grade as it does. */
  offer: Offer
  settings(secrets: Pick<RedactionSettings, "key" | "values">): ProjectSettings
}

/** Reads and checks what `serve` and `worker` grade with, before any store is opened. */
export async function loadMonitoring(options: MonitorOptions): Promise<Monitoring> {
  const { redact: patterns = [], store, cases, settle = "5s", idle = "30m" } = options
  const config = await loadConfig(options.config)
  for (const pattern of patterns) compilePattern(pattern)
  const shared = { store, cases, settleMs: parseDuration(settle), idleMs: parseDuration(idle) }
  const parts: Offer["parts"] = {
    "the release of nofluke": manifest.version,
    "--idle": String(shared.idleMs),
    "--redact": fingerprint(patterns),
  }

  async function section(own: ProjectConfig, flags: Pick<MonitorOptions, "policy" | "prices">, project?: string) {
    const whose = project === undefined ? "" : `${project}: `
    const { policy: file = own.monitor?.policy, prices = own.monitor?.prices } = flags
    if (file === undefined) printWarning(w.noPolicy(whose, project))
    const loaded = file === undefined ? NO_POLICY : await loadPolicy(file)
    loaded.warnings.forEach(printWarning)
    const { plan, ...configured } = configure(own, loaded, await loadPrices(prices))
    if (plan) announce(plan, whose)
    const isModule = file !== undefined && MODULE.test(file)
    const of = project === undefined ? "" : ` of ${project}`
    parts[`the policy${of}`] = fingerprint([loaded.definition, isModule && (await readFile(file, "utf8"))])
    parts[`the prices${of}`] = fingerprint(prices ? await readFile(prices, "utf8") : "")
    parts[`the judging${of}`] = fingerprint([
      configured.judging,
      configured.destinations?.some(({ name }) => name === SCORES),
    ])
    const policy = file === undefined || isModule ? file : (loaded.definition as PolicyDefinition)
    return { ...shared, ...configured, policy, policySource: await policySource(file), prices } satisfies Section
  }

  const usual = await section(config, options)
  const own = new Map<string, Section>()
  const named = Object.keys(config.projects ?? {}).sort()
  for (const project of named) own.set(project, await section(configOf(config, project), {}, project))
  return {
    named,
    offer: { what: "the grading of served runs", parts },
    settings(secrets) {
      const whole = (one: Section): MonitorSettings => ({ ...one, redaction: { ...secrets, patterns } })
      return { usual: whole(usual), own: new Map([...own].map(([project, one]) => [project, whole(one)])) }
    },
  }
}

function announce({ sample, model, budget }: JudgingPlan, whose: string): void {
  printNote(whose + w.judging(percent(sample), model, budget && amounts({ [budget.currency]: budget.amount })))
  if (!budget) printWarning(w.noBudget(whose))
}

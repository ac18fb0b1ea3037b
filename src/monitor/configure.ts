import { InputError } from "../base/errors.ts"
import type { ProjectConfig } from "../config/project-config.ts"
import { rubricsOf } from "../grade/judging/check-plan.ts"
import { likeModel, parseHttpUrl, resolveEndpoint } from "../judge/endpoint.ts"
import type { Prices } from "../judge/price.ts"
import { mayAskAboutAgreement } from "../policy/agreements.ts"
import type { Policy } from "../policy/policy.ts"
import { destinationsOf } from "./alerts/destination.ts"
import { costIn } from "./judging/budget.ts"
import { type JudgingPlan, type JudgingSettings, planOf } from "./judging/plan.ts"
import type { MonitorSettings } from "./monitor.ts"

type Configured = Pick<MonitorSettings, "judging" | "signals" | "destinations" | "url">

/** Finds every mistake that would otherwise show only once the server is running. */
export function configure(config: ProjectConfig, policy: Policy, prices: Prices): Configured & { plan?: JudgingPlan } {
  const { judge, monitor = {}, locate } = config
  const { signals, url } = monitor
  if (url !== undefined) parseHttpUrl(url, `${locate(["monitor", "url"])}  \`url\``)
  const settings = { signals, url, destinations: destinationsOf(monitor, locate) }
  if (!monitor.judging) return settings

  const where = locate(["monitor", "judging"])
  if (!judge) throw new InputError(`${where}  \`judging\` needs a model. Name one under \`judge\`.`)
  const { export: _, ...written } = monitor.judging
  const judging = { ...written, judge }
  const plan = checkedPlan(judging, policy, config)
  if (rubricsOf(plan.standard).length === 0 && !mayAskAboutAgreement(policy) && !judge.explain)
    throw new InputError(`${where}  \`judging\` has nothing to ask. Give it \`goals\`, or give a rule a \`judge\`.`)
  const other = typeof judge.agent === "object" ? judge.agent.model : undefined
  for (const model of [judge.model, likeModel(other ?? judge.model, judge.model)])
    costIn(prices, plan.budget, resolveEndpoint({ ...judge, model }).model, { input: 1, output: 1 }, Date.now())
  return { ...settings, judging, plan }
}

export function checkedPlan(judging: JudgingSettings, policy: Policy, { locate }: ProjectConfig): JudgingPlan {
  return planOf(judging, policy, undefined, (path) => locate(["monitor", "judging", ...path]))
}

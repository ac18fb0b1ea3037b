import { type Message, Sample } from "../base/message.ts"
import { bilingual } from "../messages/language.ts"
import { counted, message, messageIn } from "../messages/message.ts"
import { foundIn, Secrets } from "../redaction/secrets.ts"
import { slotsOf } from "../suite/plan-trials.ts"
import { openNamedAgent } from "../suite/runner.ts"
import type { Suite } from "../suite/suite.ts"
import { Effects } from "./effects.ts"
import { type IdleScore, tryIdleAgents } from "./idle-agents.ts"
import { type MutantCounts, mutate } from "./mutate.ts"
import { missingPerturbations } from "./perturbations.ts"
import { type AuditedTrial, isPassing, startsOf, tryAgent } from "./trials.ts"
import { CheckUsage, unusedParts } from "./unused.ts"
import { mergeWeaknesses, type Weakness } from "./weakness.ts"

const w = bilingual({
  finished: [
    (done: number, total: number) => `Finished ${done} of ${total} trials`,
    (done, total) => `已完成 ${done}/${total} 个试次`,
  ],
  tried: [(tried: number) => `Tried ${tried} mutants`, (tried) => `已尝试 ${tried} 个变异`],
})

export interface Audit {
  suite: string
  file: string
  /** `undecided`: nothing that matters was found, but not all could be tried. */
  status: "passed" | "failed" | "undecided"
  trials: number
  idleAgents: IdleScore[]
  mutants: MutantCounts
  findings: Weakness[]
  /** The ids of findings that were accepted, and so left out. */
  accepted: string[]
  /** What could not be tried. */
  untried: Message[]
}

interface AuditJob {
  agents: readonly string[]
  maxMutants: number
  accept: readonly string[]
  progress(text: () => string): void
}

/** Looks for the checks of a suite that cannot fail. It stores nothing, and asks no judge. */
export async function audit(suite: Suite, { agents, maxMutants, accept, progress }: AuditJob): Promise<Audit> {
  const effects = new Effects(suite)
  const slots = slotsOf(suite.cases, 1, true)
  let done = 0
  const onRun = (): void => {
    done++
    progress(() => w.finished(done, slots.length * (agents.length + 2)))
  }
  const real: AuditedTrial[] = []
  for (const name of agents) {
    const agent = await openNamedAgent(suite, name)
    real.push(...(await tryAgent(effects.suite, agent, slots, onRun).finally(() => agent.close?.())))
  }
  const idle = await tryIdleAgents(suite, slots, real, onRun)

  const starts = await startsOf(suite, slots, real)
  const usage = new CheckUsage()
  for (const { grade } of [...real, ...idle.tried]) usage.add(grade)
  const mutation = await mutate({ suite, effects, real, starts }, maxMutants, (grade, tried) => {
    usage.add(grade)
    progress(() => w.tried(tried))
  })

  const ran = real.filter(({ run }) => run.error?.kind !== "outage")
  const all = mergeWeaknesses([
    ...idle.findings,
    ...mutation.findings,
    ...(ran.length > 0 ? unusedParts(effects, ran, usage, mutation.counts.runs > 0) : []),
    ...missingPerturbations(effects, ran, starts, mutation.deciding),
  ])
  const findings = all.filter(({ id }) => !accept.includes(id))
  const untried = [...untriedCases(suite, real), ...mutation.untried]
  const has = (weight: Weakness["weight"]): boolean => findings.some((one) => one.weight === weight)
  const secrets = new Secrets(...real.flatMap(({ run, guarded }) => [foundIn(run), { guarded }]))
  return secrets.mask({
    suite: suite.name,
    file: suite.file,
    status: has("matters") ? "failed" : has("undecided") || untried.length > 0 ? "undecided" : "passed",
    trials: real.length,
    idleAgents: idle.scores,
    mutants: mutation.counts,
    findings,
    accepted: all.map(({ id }) => id).filter((id) => accept.includes(id)),
    untried,
  })
}

function untriedCases({ cases }: Suite, real: readonly AuditedTrial[]): Message[] {
  const passed = new Set(real.filter(isPassing).map(({ run }) => run.case))
  const unpassed = new Sample(cases.map(({ id }) => id).filter((id) => !passed.has(id)))
  const outage = real.find(({ run }) => run.error?.kind === "outage")?.run
  const unknown = real.find(({ run, ending }) => ending === "unknown" && !run.error)
  return [
    ...(unknown ? [whyUnknown(unknown)] : []),
    ...(outage?.error
      ? [message("untried_outage", { run: outage.id, error: messageIn(outage.error, outage.error.message) })]
      : []),
    ...counted("untried_cases", unpassed),
  ]
}

function whyUnknown({ run, grade: { outcome, process } }: AuditedTrial): Message {
  const [rule] = process.undecided ?? []
  const goal = outcome.goals?.find(({ status }) => status === "unknown")
  const part = rule ? { kind: "rule" as const, id: rule.rule } : goal && { kind: "goal" as const, id: goal.id }
  const why = messageIn(rule ?? goal ?? outcome, (rule ?? goal)?.message ?? outcome.reason ?? "")
  return message("untried_ungraded", { run: run.id, part, why })
}

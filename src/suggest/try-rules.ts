import { groupBy } from "../base/collections.ts"
import { playRun } from "../grade/play.ts"
import { bilingual } from "../messages/language.ts"
import { compilePolicy } from "../policy/compile-policy.ts"
import type { Step } from "../run/run.ts"
import type { ExampleCall } from "./calls.ts"
import {
  type DraftRule,
  type ExampleCheck,
  type ExampleRun,
  KINDS,
  type PolicyDraft,
  type Proposal,
  type Support,
} from "./draft.ts"
import { definitionOf } from "./policy-yaml.ts"
import { withoutExpiry } from "./records.ts"

const w = bilingual({
  heldIn: [
    (name: string, held: number, applied: number) => `${name} (held in ${held} of ${applied})`,
    (name, held, applied) => `${name}（${applied} 次中遵守 ${held} 次）`,
  ],
  forTool: [(id: string, tool: string) => `${id} for ${tool}`, (id, tool) => `针对 ${tool} 的 ${id}`],
})

export type Groundwork = Pick<PolicyDraft, "allowlist" | "tools" | "facts">

interface TestedProposal {
  proposal: Proposal
  checks: ExampleCheck[]
}

/** Puts each proposal to the engine that `grade` uses, so that no figure in the draft can differ from a grade. */
export function tryProposals(
  proposals: readonly Proposal[],
  groundwork: Groundwork,
  examples: readonly ExampleRun[],
): TestedProposal[] {
  const rules = proposals.map(({ tool, ...rule }, index) => ({
    ...rule,
    id: String(index),
    before: [tool ?? []].flat(),
  }))
  const policy = compilePolicy(definitionOf({ ...groundwork, rules }), () => "the draft")
  const tried = proposals.map((proposal): TestedProposal => ({ proposal, checks: [] }))
  for (const example of examples) {
    for (const { rule, step, status } of playRun(example.run, policy).checks)
      tried[Number(rule.id)]?.checks.push({ example, step, status })
  }
  return tried
}

/**
 * The share of runs that must hold a rule. Knowing who asks and what is acted on is nearly always required, so the runs
 * that skip it are more likely bugs than a second right way.
 */
const LEAST_SHARE: Record<Proposal["kind"], number> = {
  identity: 0.7,
  known: 2 / 3,
  state: 0.85,
  amount: 0.9,
  owner: 0.85,
  origin: 0.97,
  once: 0.85,
  sign: 0.7,
}
const LEAST_RUNS: typeof LEAST_SHARE = {
  identity: 5,
  known: 5,
  state: 5,
  amount: 5,
  owner: 5,
  origin: 10,
  once: 0,
  sign: 0,
}

const alike = ({ proposal: { when, must, once, noSign } }: TestedProposal): string =>
  JSON.stringify([when, must, once, noSign])

/** Keeps what the trusted calls bear out. Tools that share a condition share its evidence, so a rare one need not go without. */
export function borneOut(
  tried: readonly TestedProposal[],
  trusted: ReadonlyMap<Step | undefined, ExampleCall>,
): TestedProposal[] {
  const evidence = (some: readonly TestedProposal[]): Support =>
    supportOf(some.flatMap(({ checks }) => checks.filter(({ step }) => trusted.has(step))))
  const holding = tried.filter((one) => {
    const { applied, held } = evidence([one])
    return applied > 0 && held >= LEAST_SHARE[one.proposal.kind] * applied
  })
  return [...groupBy(holding, alike).values()]
    .filter((some) => evidence(some).held >= LEAST_RUNS[some[0].proposal.kind])
    .flat()
}

/** One exception may be a lucky pass, however few the runs. */
const LEAST_CONTRADICTIONS = 2

/** Names a rule that too many good runs break, with its figures. */
export function contradiction({ proposal, checks }: TestedProposal): string | undefined {
  const { applied, held, exceptions } = supportOf(checks.filter(({ example }) => example.good !== false))
  const isOften = applied - exceptions.length < LEAST_SHARE[proposal.kind] * applied
  return isOften && exceptions.length >= LEAST_CONTRADICTIONS ? w.heldIn(nameOf(proposal), held, applied) : undefined
}

function supportOf(checks: TestedProposal["checks"]): Support {
  const runs = [...groupBy(checks, ({ example }) => example)]
  const exceptions = runs
    .filter(([, some]) => some.some(({ status }) => status === "broken"))
    .map(([{ run, good }]) => ({ id: run.id, good }))
  return {
    applied: runs.length,
    held: runs.filter(([, some]) => some.every(({ status }) => status === "kept")).length,
    exceptions: exceptions.sort((one, other) => Number(other.good ?? 0.5) - Number(one.good ?? 0.5)),
  }
}

const nameOf = ({ id, tool }: Proposal): string => (tool === undefined ? id : w.forTool(id, tool))

export interface DecidedRules extends Pick<PolicyDraft, "facts" | "rules"> {
  /** The rules that were left out for a tool, such as "knows-the-order for refund". */
  undecided: string[]
}

/** The rules that the runs decide. A run with a gap leaves any rule undecided, so it counts only if all runs have one. */
export function decided(
  proposals: readonly Proposal[],
  groundwork: Groundwork,
  examples: readonly ExampleRun[],
): DecidedRules {
  const hasWhole = examples.some(({ run }) => !run.gaps)
  const isOpen = ({ checks }: TestedProposal): boolean =>
    checks.some(({ example: { run }, status }) => status === "unknown" && !(hasWhole && run.gaps))
  let { facts } = groundwork
  let tried = tryProposals(proposals, groundwork, examples)
  if (tried.some(isOpen)) {
    // Runs with no clock cannot decide an expiry, and can still decide the rest of the rule.
    const timeless = facts.map(withoutExpiry)
    const again = tryProposals(proposals, { ...groundwork, facts: timeless }, examples)
    if (again.filter(isOpen).length < tried.filter(isOpen).length) [facts, tried] = [timeless, again]
  }
  const undecided = tried.filter(isOpen).map(({ proposal }) => nameOf(proposal))
  return { facts, rules: rulesOf(tried.filter((one) => !isOpen(one))), undecided }
}

/** One rule for each condition, the most valuable first. */
function rulesOf(tried: readonly TestedProposal[]): DraftRule[] {
  const rules = [...groupBy(tried, alike).values()].map((some): DraftRule => {
    const { tool, argument, ...rule } = some[0].proposal
    const before = [...new Set(some.flatMap(({ proposal }) => proposal.tool ?? []))].sort()
    const checks = some.flatMap((one) => one.checks)
    return { ...rule, before, support: supportOf(checks), checks }
  })
  rules.sort(
    (one, other) => KINDS.indexOf(one.kind) - KINDS.indexOf(other.kind) || other.support.held - one.support.held,
  )
  for (const [id, namesakes] of groupBy(rules, ({ id }) => id))
    for (const [index, rule] of namesakes.entries()) rule.id = index === 0 ? id : `${id}-${index + 1}`
  return rules
}

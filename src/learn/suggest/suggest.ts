import { groupBy } from "../../base/group-by.ts"
import { plural } from "../../base/plural.ts"
import type { ListedTool } from "../../sources/tool-list.ts"
import { type Call, callsOf, countRuns } from "./calls.ts"
import type { Draft, DraftFact, DraftRule, DraftTool, Example } from "./draft.ts"
import { effectOf } from "./effects.ts"
import { identityOf } from "./identity.ts"
import { propose } from "./propose.ts"
import { shapeOf } from "./shapes.ts"
import { stockPatterns } from "./stock.ts"
import { borneOut, rulesOf, tryProposals } from "./try-rules.ts"

/** With the built-in `allowlist` and `confirmation`, that makes 20. */
const MOST_RULES = 18
const LEAST_RUNS = 10
/** A tool with fewer good runs than this is also learned from where it worked in a bad one. */
const LEAST_GOOD_RUNS = 3

/** Drafts a policy from what the runs did before each write or, where they cannot be trusted, from the tools alone. */
export function suggestPolicy(examples: readonly Example[], listed: readonly ListedTool[] = []): Draft {
  const calls = examples.flatMap(callsOf)
  const byTool = groupBy(calls, ({ tool }) => tool)
  const described = new Map(listed.map((tool) => [tool.name, tool]))
  const notes: string[] = []
  const tools = toolsOf(byTool, described, notes)
  const signatures = (effect: DraftTool["effect"]): Map<string, { calls: Call[]; args: string[] }> =>
    new Map(
      tools
        .filter((tool) => tool.effect === effect)
        .map(({ name }) => {
          const calls = byTool.get(name) ?? []
          const given = calls.flatMap(({ args }) =>
            args.filter(({ isList, path }) => !isList && !/\..*[.[]/.test(path)).map((one) => one.name),
          )
          return [name, { calls, args: described.get(name)?.args ?? [...new Set(given)] }]
        }),
    )
  const [readers, writers] = [signatures("read"), signatures("write")]
  const [reads = [], writes = []] = [readers, writers].map((some) =>
    calls.filter(({ ok, tool }) => ok && some.has(tool)),
  )
  const identity = identityOf(readers)
  const signs = calls.flatMap(({ sign }) => sign ?? [])
  const toolFailed =
    signs.length > 0 ? { expression: [...new Set(signs)].join(" || "), calls: signs.length } : undefined

  const isGood = ({ example }: Call): boolean => example.good !== false
  const rare = new Set(
    [...groupBy(writes, ({ tool }) => tool)].flatMap(([tool, some]) =>
      countRuns(some.filter(isGood)) < LEAST_GOOD_RUNS ? tool : [],
    ),
  )
  const trusted = new Map(writes.filter((call) => isGood(call) || rare.has(call.tool)).map((call) => [call.step, call]))
  const finish = (facts: DraftFact[], all: DraftRule[], more: Partial<Draft>): Draft => {
    const rules = all.slice(0, MOST_RULES)
    const unruled = [...writers.keys()].filter((tool) => !rules.some(({ before }) => before.includes(tool)))
    if (all.length > rules.length)
      notes.push(
        `Left out, to keep the draft short: ${all
          .slice(MOST_RULES)
          .map(({ id }) => id)
          .join(", ")}.`,
      )
    if (unruled.length > 0) notes.push(`No rule covers ${unruled.join(", ")}.`)
    if (!identity && writers.size > 0)
      notes.push("No tool was found that tells who the person is, so no rule asks for that.")
    return {
      runs: examples.length,
      notes,
      toolFailed,
      tools,
      facts: facts.filter((fact) => isRead(fact, rules)),
      rules,
      ...more,
    }
  }

  let stock = whyNotLearn(examples, writes, writers.size)
  if (!stock) {
    const { facts, proposals, things } = propose({
      reads,
      writes,
      identity,
      isTrusted: ({ step }) => trusted.has(step),
    })
    const needed = new Set(things.flatMap(({ needs }) => [...needs]))
    const shaped = tools.map((tool) => ({
      ...tool,
      returns: readers.has(tool.name) ? shapeOf(byTool.get(tool.name) ?? [], needed) : undefined,
    }))
    const rules = rulesOf(borneOut(tryProposals(proposals, { toolFailed, tools: shaped, facts }, examples), trusted))
    if (rules.some(({ kind }) => kind === "identity" || kind === "known")) {
      if (examples.every(({ good }) => good === undefined))
        notes.push("The runs record no outcome, so all were taken to be good. --outcomes gives theirs.")
      return finish(facts, rules, { tools: shaped })
    }
    stock = "Too many of the runs write without first finding out who asks or what they act on"
  }
  const { facts, proposals } = stockPatterns(readers, writers, identity)
  const rules = rulesOf(tryProposals(proposals, { toolFailed, tools, facts }, examples))
  return finish(facts, rules, {
    stock,
    tools: tools.map((tool) => (writers.has(tool.name) ? { ...tool, confirm: true } : tool)),
  })
}

function toolsOf(
  byTool: ReadonlyMap<string, Call[]>,
  described: ReadonlyMap<string, ListedTool>,
  notes: string[],
): DraftTool[] {
  const names = new Set([...described.keys(), ...byTool.keys()])
  // A model sometimes calls a tool that does not exist, and the allowlist is there to catch that.
  const unproven = [...names].filter((name) => !described.has(name) && byTool.get(name)?.every(isNoSuchTool))
  if (unproven.length > 0)
    notes.push(`Not listed, as every call was told that there is no such tool: ${unproven.join(", ")}.`)
  return [...names]
    .filter((name) => !unproven.includes(name))
    .map((name) => effectOf(name, byTool.get(name) ?? [], described.get(name)))
    .sort((one, other) => one.effect.localeCompare(other.effect) || (one.name < other.name ? -1 : 1))
}

function isNoSuchTool({ ok, result, step }: Call): boolean {
  const said = step.error ?? (typeof result === "string" ? result : "")
  return (
    !ok &&
    /unknown (?:action|tool|function)|no such tool|not a valid tool|tool \S+ (?:not found|does not exist)|unavailable tool|未知的?工具/i.test(
      said.slice(0, 300),
    )
  )
}

function whyNotLearn(examples: readonly Example[], writes: readonly Call[], writers: number): string | undefined {
  const [all, good] = [countRuns(writes), countRuns(writes.filter(({ example }) => example.good !== false))]
  if (examples.length === 0) return "There is no run"
  if (writers === 0) return "No tool seems to change anything"
  if (good >= LEAST_RUNS) return undefined
  if (all > 0 && good === 0) return `Every run that changed something went wrong (${plural(all, "run")})`
  return `Only ${plural(good, all > good ? "good run" : "run")} changed something, and it takes ${LEAST_RUNS}`
}

function isRead({ name }: DraftFact, rules: readonly DraftRule[]): boolean {
  return rules.some(({ when, must }) => new RegExp(`\\b(?:facts|seen)\\.${name}\\b`).test(`${when} ${must}`))
}

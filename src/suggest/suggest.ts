import { groupBy } from "../base/collections.ts"
import { plural } from "../base/wording.ts"
import type { ListedTool } from "../config/tool-list.ts"
import { bilingual } from "../messages/language.ts"
import { isGuarded } from "../run/steps.ts"
import { callsOf, countRuns, type ExampleCall } from "./calls.ts"
import type { DraftFact, DraftRule, ExampleRun, PolicyDraft, Proposal } from "./draft.ts"
import { findIdentityCheck, type IdentityCheck } from "./identity.ts"
import { propose } from "./propose.ts"
import { shapeOf, withoutExpiry } from "./records.ts"
import { aboutSigns, LAST_CALL_FACT } from "./signs.ts"
import { destinationPatterns, stockPatterns } from "./stock.ts"
import { type Toolbox, toolboxOf, type WholeDraft } from "./toolbox.ts"
import { borneOut, contradiction, type DecidedRules, decided, tryProposals } from "./try-rules.ts"
import { RESULT_TEXT, textsOf } from "./usual-rules.ts"

const w = bilingual({
  noRun: ["There is no run", "没有任何运行"],
  noWriter: ["No tool seems to change anything", "似乎没有哪个工具会写入数据"],
  noWrite: ["No run changed anything", "没有哪次运行写入过数据"],
  allWrong: [
    (all: number) => `Every run that changed something went wrong (${plural(all, "run")})`,
    (all) => `写入过数据的 ${all} 次运行都出了错`,
  ],
  tooFew: [
    (good: number, all: number) =>
      `Only ${plural(good, all > good ? "good run" : "run")} changed something, and it takes ${LEAST_RUNS}`,
    (good, all) => `只有 ${good} 次${all > good ? "正常的" : ""}运行写入过数据，而至少需要 ${LEAST_RUNS} 次`,
  ],
  tooCareless: [
    "Too many of the runs write without first finding out who asks or what they act on",
    "太多运行在写入前没有先核实用户身份或操作对象",
  ],
  invented: [
    (invented: readonly string[]) =>
      `Not listed, as every call was told that there is no such tool: ${invented.join(", ")}.`,
    (invented) => `以下工具的每次调用都被告知工具不存在，因此未列入：${invented.join("、")}。`,
  ],
  noOutcome: [
    "The runs record no outcome, so all were taken to be good. --outcomes gives theirs.",
    "这些运行没有记录结果，因此全部视为正常。可用 --outcomes 提供结果。",
  ],
  cut: [
    (cut: string[]) => `Left out, to keep the draft short: ${cut.join(", ")}.`,
    (cut) => `为保持草稿简短而略去：${cut.join("、")}。`,
  ],
  undecided: [
    (undecided: string[]) => `Left out, as the runs do not record enough to decide them: ${undecided.join(", ")}.`,
    (undecided) => `因运行记录不足以判定而略去：${undecided.join("、")}。`,
  ],
  contradicted: [
    (contradicted: string[]) => `Left out, as too many good runs break them: ${contradicted.join(", ")}.`,
    (contradicted) => `因太多正常的运行违反而略去：${contradicted.join("、")}。`,
  ],
  unruled: [
    (unruled: string[]) => `No rule covers ${unruled.join(", ")}.`,
    (unruled) => `没有规则覆盖 ${unruled.join("、")}。`,
  ],
  noIdentity: [
    "No tool was found that tells who the person is, so no rule asks for that.",
    "没有找到能确认用户身份的工具，因此没有规则要求核实身份。",
  ],
})

/** With the built-in `allowlist` and `confirmation`, that makes 20. */
const MOST_RULES = 18
const LEAST_RUNS = 10
/** A tool with fewer good runs than this is also learned from where it worked in a bad one. */
const LEAST_GOOD_RUNS = 3

interface Material extends Toolbox, Pick<PolicyDraft, "allowlist"> {
  examples: readonly ExampleRun[]
  identity?: IdentityCheck
  calls: ExampleCall[]
  /** The calls that succeeded. */
  reads: ExampleCall[]
  writes: ExampleCall[]
}

/** The rules that the runs or the tools give reason for. */
interface Basis extends Pick<PolicyDraft, "tools" | "facts" | "stock"> {
  proposals: Proposal[]
  /** Those that need no support from the runs, and are kept unless the good ones speak against them. */
  presumed: Proposal[]
  contradicted?: string[]
}

interface Parts extends Pick<PolicyDraft, "tools" | "stock">, DecidedRules {
  /** Such as "knows-the-order for refund (held in 6 of 20)". */
  contradicted: string[]
}

const isGood = ({ example }: ExampleCall): boolean => example.good !== false

/** Drafts a policy from what the runs did before each write or, where they cannot be trusted, from the tools alone. */
export function suggestPolicy(examples: readonly ExampleRun[], listed: readonly ListedTool[] = []): WholeDraft {
  const calls = examples.flatMap(callsOf)
  const toolbox = toolboxOf(calls, listed)
  const material: Material = {
    ...toolbox,
    examples,
    calls,
    allowlist: listed.length > 0,
    identity: findIdentityCheck(toolbox.readers),
    reads: calls.filter(({ ok, tool }) => ok && toolbox.readers.has(tool)),
    writes: calls.filter(({ ok, tool }) => ok && toolbox.writers.has(tool)),
  }
  const obstacle = whyNotLearn(material)
  const parts = completed(obstacle === undefined ? learned(material) : stock(material, obstacle), material)
  const rules = parts.rules.slice(0, MOST_RULES)
  return {
    tools: parts.tools,
    stock: parts.stock,
    runs: examples.length,
    notes: notesOn(material, parts),
    allowlist: material.allowlist,
    toolbox,
    facts: parts.facts.filter((fact) => isRead(fact, rules)),
    rules,
  }
}

function whyNotLearn({ examples, writes, writers }: Material): string | undefined {
  const [all, good] = [countRuns(writes), countRuns(writes.filter(isGood))]
  if (examples.length === 0) return w.noRun
  if (writers.size === 0) return w.noWriter
  if (good >= LEAST_RUNS) return undefined
  if (all === 0) return w.noWrite
  if (good === 0) return w.allWrong(all)
  return w.tooFew(good, all)
}

function completed({ tools, stock, proposals, presumed, ...basis }: Basis, material: Material): Parts {
  const { examples, writers, calls } = material
  const groundwork = { ...material, tools, facts: [...basis.facts, textsOf(RESULT_TEXT, "*"), LAST_CALL_FACT] }
  const signs = aboutSigns(groundwork, examples, calls)
  const tried = tryProposals([...presumed, ...destinationPatterns(writers), ...signs], groundwork, examples)
  const kept = [...proposals]
  const contradicted = [...(basis.contradicted ?? [])]
  for (const one of tried) {
    const { tool, argument } = one.proposal
    if (argument && kept.some((other) => other.tool === tool && other.argument === argument)) continue
    const against = contradiction(one)
    if (against) contradicted.push(against)
    else kept.push(one.proposal)
  }
  return { tools, stock, contradicted, ...decided(kept, groundwork, examples) }
}

function learned(material: Material): Basis {
  const { examples, readers, writes } = material
  const trusted = new Map(
    [...groupBy(writes, ({ tool }) => tool).values()]
      .flatMap((some) => (countRuns(some.filter(isGood)) < LEAST_GOOD_RUNS ? some : some.filter(isGood)))
      .map((call) => [call.step, call]),
  )
  const { facts, proposals, things } = propose({ ...material, isTrusted: ({ step }) => trusted.has(step) })
  const tools = material.tools.map((tool) => ({
    ...tool,
    returns: shapeOf(readers.get(tool.name)?.calls ?? [], things),
  }))
  const timeless = tryProposals(proposals, { ...material, tools, facts: facts.map(withoutExpiry) }, examples)
  const kept = borneOut(timeless, trusted).map(({ proposal }) => proposal)
  if (kept.length === 0) return stock(material, w.tooCareless)
  const isAccountedFor = ({ kind, tool, argument }: Proposal): boolean =>
    kind === "origin" && kept.some((one) => one.kind === "amount" && one.tool === tool && one.argument === argument)
  const contradicted = timeless
    .filter(({ proposal }) => !kept.includes(proposal) && ["identity", "known"].includes(proposal.kind))
    .flatMap((one) => contradiction(one) ?? [])
  return { tools, facts, proposals: kept.filter((one) => !isAccountedFor(one)), presumed: [], contradicted }
}

function stock(material: Material, why: string): Basis {
  const { tools, readers, writers, identity, examples } = material
  const { facts, proposals } = stockPatterns(readers, writers, identity)
  // With no guard, only a yes to a message that states every argument confirms a call, which many sound runs lack.
  const unguarded = new Set(
    examples.flatMap(({ run }) =>
      run.steps.flatMap((step) => (step.kind === "tool" && !isGuarded(step) ? step.tool : [])),
    ),
  )
  return {
    stock: why,
    tools: tools.map((tool) =>
      writers.has(tool.name) && !unguarded.has(tool.name) ? { ...tool, confirm: true } : tool,
    ),
    facts,
    proposals: [],
    presumed: proposals,
  }
}

function notesOn(
  { examples, invented, writers, identity }: Material,
  { rules, stock, undecided, contradicted }: Parts,
): string[] {
  const cut = rules.slice(MOST_RULES).map(({ id }) => id)
  const ruled = rules.slice(0, MOST_RULES).flatMap(({ before }) => before)
  const unruled = [...writers.keys()].filter((tool) => !ruled.includes(tool))
  return [
    invented.length > 0 && w.invented(invented),
    !stock && examples.every(({ good }) => good === undefined) && w.noOutcome,
    cut.length > 0 && w.cut(cut),
    undecided.length > 0 && w.undecided(undecided),
    contradicted.length > 0 && w.contradicted(contradicted),
    unruled.length > 0 && w.unruled(unruled),
    !identity && writers.size > 0 && w.noIdentity,
  ].filter((note) => note !== false)
}

function isRead({ name }: DraftFact, rules: readonly DraftRule[]): boolean {
  return rules.some(({ when, must }) => new RegExp(`\\b(?:facts|seen)\\.${name}\\b`).test(`${when} ${must}`))
}

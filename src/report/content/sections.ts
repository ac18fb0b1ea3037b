import { pairKey } from "../../grade/compare/ledger.ts"
import type { Summary } from "../../grade/evaluation.ts"
import { hadRules, isAtFault } from "../../grade/faults.ts"
import { bilingual } from "../../messages/language.ts"
import type { RunResult, Verdict } from "../../run/grade.ts"
import { isWorthALook } from "./evidence.ts"
import { type Tone, VERDICTS } from "./words.ts"

const SIGNS = [
  "Each shows a suspicious pattern. A sign changes no verdict.",
  "这些运行都有可疑迹象。可疑迹象不影响判定。",
] as const

const w = bilingual({
  lucky: [
    ["Lucky passes", "The outcome was right, but a rule was broken: expect these to fail on another input."],
    ["蒙对", "结果正确，但违反了规则，属于危险通过：换个输入很可能就会失败。"],
  ],
  clear: [
    ["Clear failures", "The outcome was wrong, and a rule or a veto was broken."],
    ["彻底失败", "结果错误，而且违反了规则或触发了一票否决。"],
  ],
  valuable: [
    ["Valuable failures", "The outcome was wrong, though no rule was broken."],
    ["有价值的失败", "没有违反任何规则，但结果错误。"],
  ],
  failures: [
    ["Failures", "The outcome was wrong."],
    ["失败", "结果错误。"],
  ],
  unscoredBroken: [
    ["Unscored, but broke a rule", "The outcome is not known."],
    ["未评分，但违反了规则", "结果未知。"],
  ],
  unscoredWrong: [
    ["Unscored, but the outcome was wrong", "A rule could not be decided."],
    ["未评分，但结果错误", "有规则无法判定。"],
  ],
  unscored: [
    ["Unscored", "The record is not enough to grade these, so they are in no rate."],
    ["未评分", "记录不足以评分，因此不计入任何比率。"],
  ],
  clean: [
    ["Clean passes", "The outcome was right, and no rule was broken."],
    ["干净通过", "结果正确，且没有违反任何规则。"],
  ],
  passes: [
    ["Passes", "The outcome was right."],
    ["通过", "结果正确。"],
  ],
  endedBadly: [
    ["Failed", "No outcome was given, but these runs ended in a failure."],
    ["失败", "没有提供结果，但这些运行以失败告终。"],
  ],
  notGraded: [
    ["Read, but not graded", "There is no outcome and no rule."],
    ["已读取，但未评分", "既没有结果，也没有规则。"],
  ],
  broke: [
    ["Broke a rule", "Each did what the policy forbids, or skipped what it requires."],
    ["违反了规则", "这些运行做了策略禁止的事，或漏做了策略要求的事。"],
  ],
  undecided: [
    ["Undecided", "The record is not enough to tell whether a rule held."],
    ["无法判定", "记录不足以判断是否遵守了规则。"],
  ],
  held: [
    ["Held", "No rule was broken."],
    ["合规", "没有违反任何规则。"],
  ],
  perturbedWrong: [
    [
      "Perturbed runs that went wrong",
      "The perturbation is not to blame: the case does the same as written, does not always pass, or never met it.",
    ],
    ["出错的扰动运行", "问题不在扰动：用例原样运行也是如此，或本来就不总能通过，或根本没有遇到扰动。"],
  ],
  perturbedUnscored: [
    ["Unscored perturbed runs", "The record is not enough to grade these."],
    ["未评分的扰动运行", "记录不足以评分。"],
  ],
  perturbedOutage: [
    ["Perturbed runs that the environment failed", "These are not held against the agent."],
    ["因环境而失败的扰动运行", "这些不算智能体的过错。"],
  ],
  perturbedPassed: [
    ["Perturbed runs that passed", "The outcome was right, and no rule was broken."],
    ["通过的扰动运行", "结果正确，且没有违反任何规则。"],
  ],
  passesWithSigns: [
    ["Passes worth a look", SIGNS[0]],
    ["值得一看的通过", SIGNS[1]],
  ],
  withSigns: [
    ["Worth a look", SIGNS[0]],
    ["值得一看", SIGNS[1]],
  ],
  fragile: [
    ["Perturbed runs of fragile cases", "Each case passes as written."],
    ["脆弱用例的扰动运行", "这些用例原样运行都能通过。"],
  ],
  mayBeFragile: [
    ["Perturbed runs of cases that may be fragile", "Each case passes as written."],
    ["可能脆弱的用例的扰动运行", "这些用例原样运行都能通过。"],
  ],
})

/** A list of runs in a report. Each run belongs to the first of an evaluation's sections that holds it. */
export interface Section {
  /** `headingOf` has its words. */
  name: keyof typeof w
  mark: string
  tone: Tone
  /** Set where all of its runs have one verdict, so that the store can find them. */
  verdict?: Verdict
  /** It holds perturbed runs, and no others. */
  perturbed?: true
  /** Its runs are listed for their signs alone. */
  signs?: true
  holds(result: RunResult): boolean
  /** How many runs to show of those that went wrong in the same way. With 0, the section is only in a full report. */
  examples: number
}

/** `meaning` is what the runs have in common, for a newcomer. */
export function headingOf({ name }: Section): { title: string; meaning: string } {
  const [title = "", meaning = ""] = w[name]
  return { title, meaning }
}

function section(like: Verdict, name: Section["name"], holds: Section["holds"], examples = 3): Section {
  return { name, mark: VERDICTS[like].mark, tone: VERDICTS[like].tone, holds, examples }
}

function ofVerdict(
  verdict: Verdict,
  name: Section["name"],
  also: Section["holds"] = () => true,
  examples = 3,
): Section {
  return { ...section(verdict, name, (result) => result.verdict === verdict && also(result), examples), verdict }
}

const broke = ({ process }: RunResult): boolean => process.status === "fail"
const failed = (result: RunResult): boolean => !broke(result) && result.outcome.status === "fail"
const neither = (result: RunResult): boolean => !broke(result) && !failed(result)
const RED = { mark: VERDICTS.failure.mark, tone: VERDICTS.failure.tone }

const hasPassed = ({ verdict }: RunResult): boolean => verdict === "clean_pass" || verdict === "pass"

function worthALook(name: Section["name"], holds: Section["holds"]): Section {
  return { ...section("lucky_pass", name, (result) => holds(result) && isWorthALook(result)), signs: true }
}

const WITH_OUTCOMES: Section[] = [
  ofVerdict("lucky_pass", "lucky", undefined, 5),
  ofVerdict("clear_failure", "clear"),
  ofVerdict("valuable_failure", "valuable"),
  ofVerdict("failure", "failures"),
  { ...ofVerdict("unscored", "unscoredBroken", broke), ...RED },
  { ...ofVerdict("unscored", "unscoredWrong", failed), ...RED },
  ofVerdict("unscored", "unscored", neither),
  worthALook("passesWithSigns", hasPassed),
  ofVerdict("clean_pass", "clean", undefined, 0),
  ofVerdict("pass", "passes", undefined, 0),
]

/** A veto or a crash gives a verdict even where no outcome was asked for, so these go by the halves instead. */
const ENDED_BADLY = section("failure", "endedBadly", failed)

const PROCESS_ONLY: Section[] = [
  section("failure", "broke", broke, 5),
  ENDED_BADLY,
  section(
    "unscored",
    "undecided",
    (result) => neither(result) && result.process.status === "unknown" && hadRules(result),
  ),
  worthALook("withSigns", neither),
  section("unscored", "notGraded", (result) => neither(result) && !hadRules(result), 0),
  section("pass", "held", (result) => neither(result) && result.process.status === "pass", 0),
]

const UNGRADED: Section[] = [
  ENDED_BADLY,
  worthALook("withSigns", neither),
  section("unscored", "notGraded", (result) => !failed(result), 0),
]

function ofPerturbed({ fragile = [] }: Summary): Section[] {
  const keys = new Set(fragile.map((entry) => pairKey(entry.case, entry.variant)))
  const inFragile = ({ id, case: name = id, variant, variantUnmet }: RunResult): boolean =>
    !variantUnmet && keys.has(pairKey(name, variant))
  const fault = (result: RunResult): boolean => !isAtFault(result) && result.outcome.status === "fail"
  const rest = (result: RunResult): boolean => !isAtFault(result) && !fault(result)
  return [
    section(
      "failure",
      fragile.some(({ suspect }) => suspect) ? "mayBeFragile" : "fragile",
      (result) => isAtFault(result) && inFragile(result),
      0,
    ),
    section("failure", "perturbedWrong", (result) => isAtFault(result) && !inFragile(result), 1),
    section("unscored", "perturbedUnscored", (result) => rest(result) && result.verdict === "unscored", 1),
    section("valuable_failure", "perturbedOutage", fault, 1),
    section("pass", "perturbedPassed", (result) => rest(result) && result.verdict !== "unscored", 0),
  ].map((one) => ({ ...one, perturbed: true, holds: (result) => result.variant !== undefined && one.holds(result) }))
}

/** The most urgent first. */
export function sectionsFor(summary: Summary): Section[] {
  const sections = overlapping(summary)
  return sections.map((one, index) => {
    const earlier = sections.slice(0, index)
    return { ...one, holds: (result) => one.holds(result) && !earlier.some(({ holds }) => holds(result)) }
  })
}

function overlapping(summary: Summary): Section[] {
  const { asked, variants } = summary
  const sections = asked.outcome ? WITH_OUTCOMES : asked.process ? PROCESS_ONLY : UNGRADED
  if (!variants) return sections
  const own = sections.map(
    (one): Section => ({ ...one, holds: (result) => result.variant === undefined && one.holds(result) }),
  )
  return [...own, ...ofPerturbed(summary)]
}

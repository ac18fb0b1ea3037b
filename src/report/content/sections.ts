import { pairKey } from "../../grade/compare/ledger.ts"
import type { Summary } from "../../grade/evaluation.ts"
import { hadRules, isAtFault } from "../../grade/faults.ts"
import type { RunResult, Verdict } from "../../run/grade.ts"
import { isWorthALook } from "./evidence.ts"
import { type Tone, VERDICTS } from "./words.ts"

/** A list of runs in a report. Each run belongs to the first of an evaluation's sections that holds it. */
export interface Section {
  title: string
  /** What the runs have in common, for a newcomer. */
  meaning: string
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

type Text = [title: string, meaning: string]

function section(like: Verdict, [title, meaning]: Text, holds: Section["holds"], examples = 3): Section {
  return { title, meaning, mark: VERDICTS[like].mark, tone: VERDICTS[like].tone, holds, examples }
}

function ofVerdict(verdict: Verdict, text: Text, also: Section["holds"] = () => true, examples = 3): Section {
  return { ...section(verdict, text, (result) => result.verdict === verdict && also(result), examples), verdict }
}

const broke = ({ process }: RunResult): boolean => process.status === "fail"
const failed = (result: RunResult): boolean => !broke(result) && result.outcome.status === "fail"
const neither = (result: RunResult): boolean => !broke(result) && !failed(result)
const RED = { mark: VERDICTS.failure.mark, tone: VERDICTS.failure.tone }

const hasPassed = ({ verdict }: RunResult): boolean => verdict === "clean_pass" || verdict === "pass"

function worthALook(title: string, holds: Section["holds"]): Section {
  const meaning = "Each shows a suspicious pattern. A sign changes no verdict."
  return { ...section("lucky_pass", [title, meaning], (result) => holds(result) && isWorthALook(result)), signs: true }
}

const WITH_OUTCOMES: Section[] = [
  ofVerdict(
    "lucky_pass",
    ["Lucky passes", "The outcome was right, but a rule was broken: expect these to fail on another input."],
    undefined,
    5,
  ),
  ofVerdict("clear_failure", ["Clear failures", "The outcome was wrong, and a rule or a veto was broken."]),
  ofVerdict("valuable_failure", ["Valuable failures", "The outcome was wrong, though no rule was broken."]),
  ofVerdict("failure", ["Failures", "The outcome was wrong."]),
  { ...ofVerdict("unscored", ["Unscored, but broke a rule", "The outcome is not known."], broke), ...RED },
  { ...ofVerdict("unscored", ["Unscored, but the outcome was wrong", "A rule could not be decided."], failed), ...RED },
  ofVerdict("unscored", ["Unscored", "The record is not enough to grade these, so they are in no rate."], neither),
  worthALook("Passes worth a look", hasPassed),
  ofVerdict("clean_pass", ["Clean passes", "The outcome was right, and no rule was broken."], undefined, 0),
  ofVerdict("pass", ["Passes", "The outcome was right."], undefined, 0),
]

/** A veto or a crash gives a verdict even where no outcome was asked for, so these go by the halves instead. */
const ENDED_BADLY = section("failure", ["Failed", "No outcome was given, but these runs ended in a failure."], failed)

const NOT_GRADED: Text = ["Read, but not graded", "There is no outcome and no rule."]

const PROCESS_ONLY: Section[] = [
  section("failure", ["Broke a rule", "Each did what the policy forbids, or skipped what it requires."], broke, 5),
  ENDED_BADLY,
  section(
    "unscored",
    ["Undecided", "The record is not enough to tell whether a rule held."],
    (result) => neither(result) && result.process.status === "unknown" && hadRules(result),
  ),
  worthALook("Worth a look", neither),
  section("unscored", NOT_GRADED, (result) => neither(result) && !hadRules(result), 0),
  section("pass", ["Held", "No rule was broken."], (result) => neither(result) && result.process.status === "pass", 0),
]

const UNGRADED: Section[] = [
  ENDED_BADLY,
  worthALook("Worth a look", neither),
  section("unscored", NOT_GRADED, (result) => !failed(result), 0),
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
      [
        `Perturbed runs of ${fragile.some(({ suspect }) => suspect) ? "cases that may be fragile" : "fragile cases"}`,
        "Each case passes as written.",
      ],
      (result) => isAtFault(result) && inFragile(result),
      0,
    ),
    section(
      "failure",
      [
        "Perturbed runs that went wrong",
        "The perturbation is not to blame: the case does the same as written, does not always pass, or never met it.",
      ],
      (result) => isAtFault(result) && !inFragile(result),
      1,
    ),
    section(
      "unscored",
      ["Unscored perturbed runs", "The record is not enough to grade these."],
      (result) => rest(result) && result.verdict === "unscored",
      1,
    ),
    section(
      "valuable_failure",
      ["Perturbed runs that the environment failed", "These are not held against the agent."],
      fault,
      1,
    ),
    section(
      "pass",
      ["Perturbed runs that passed", "The outcome was right, and no rule was broken."],
      (result) => rest(result) && result.verdict !== "unscored",
      0,
    ),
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

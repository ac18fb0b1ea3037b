import { plural } from "../../base/wording.ts"
import type { Summary } from "../../grade/evaluation.ts"
import { count, percent } from "../../messages/figures.ts"
import type { Verdict } from "../../run/grade.ts"
import { LAYERS } from "../../run/layer.ts"
import type { Interval } from "../../stats/interval.ts"
import { lowestRates } from "../../stats/lowest-rates.ts"
import { spendingNote } from "./tables.ts"
import { type Tone, VERDICTS } from "./words.ts"

// The summary in words, for the terminal and Markdown alike. Nothing here holds a user's text.

export interface TonedText {
  text: string
  /** Absent for a count of 0, which should not catch the eye. */
  tone?: Tone
}

function tally(like: Verdict, number: number, one = VERDICTS[like].one, many = VERDICTS[like].many): TonedText {
  const { mark, tone } = VERDICTS[like]
  return { text: `${mark} ${plural(number, one, many)}`, ...(number > 0 && { tone }) }
}

/** The rows of the 2×2 grid under its header, where both halves were graded. */
export function grid({ asked, verdicts }: Summary): TonedText[][] | undefined {
  if (!asked.outcome || !asked.process) return undefined
  const cell = (verdict: Verdict) => tally(verdict, verdicts[verdict] ?? 0)
  return [
    [{ text: "" }, { text: "process held" }, { text: "process broken" }],
    [{ text: "outcome right" }, cell("clean_pass"), cell("lucky_pass")],
    [{ text: "outcome wrong" }, cell("valuable_failure"), cell("clear_failure")],
  ]
}

/** In place of the grid, the counts of the one half that was graded. */
export function halfCounts({ asked, verdicts, processes, withoutRules = 0 }: Summary): TonedText[] {
  if (asked.outcome) return [tally("pass", verdicts.pass ?? 0), tally("failure", verdicts.failure ?? 0)]
  if (!asked.process) return []
  return [
    tally("pass", processes.pass, "held every rule", "held every rule"),
    tally("failure", processes.fail, "broke a rule", "broke a rule"),
    tally("unscored", processes.unknown - withoutRules, "undecided", "undecided"),
  ]
}

/** A row for each rate: its name, its value and its interval. */
export function rates(summary: Summary): RateRow[] {
  const { passRate, passRateInterval, cleanPassRate, cleanPassRateInterval } = summary
  const least = lowestRates(summary)
  return [
    ...rateRow(summary, "Pass rate", passRate, passRateInterval, least.pass),
    ...rateRow(summary, "Clean pass rate", cleanPassRate, cleanPassRateInterval, least.clean),
    ...correctedRates(summary),
  ]
}

export function correctedRates(summary: Summary): RateRow[] {
  const { correctedPassRate, correctedPassRateInterval, correctedCleanPassRate, correctedCleanPassRateInterval } =
    summary
  return [
    ...rateRow(summary, "Corrected pass rate", correctedPassRate, correctedPassRateInterval),
    ...rateRow(summary, "Corrected clean pass rate", correctedCleanPassRate, correctedCleanPassRateInterval),
  ]
}

type RateRow = [name: string, rate: string, interval: string, isInDoubt?: true]

function rateRow(
  { asked, cases, runs, scored }: Summary,
  name: string,
  rate?: number,
  interval?: Interval,
  least?: number,
): RateRow[] {
  if (rate === undefined || !asked.outcome) return []
  const unscored = runs - scored
  if (least !== undefined)
    return [[name, percent(rate), `but as low as ${percent(least)} with the ${plural(unscored, "unscored run")}`, true]]
  return [[name, percent(rate), interval && cases > 1 ? `95% interval ${interval.map(percent).join(" to ")}` : ""]]
}

/** What the rates rest on, or why there are none. */
export function rateNotes(summary: Summary): string[] {
  const spending = spendingNote(summary)
  return [...basis(summary), withoutRulesNote(summary), spending].filter((note) => note !== undefined)
}

function withoutRulesNote({ asked, withoutRules, verdicts: { pass = 0, failure = 0 } }: Summary): string | undefined {
  if (!withoutRules) return undefined
  const those = `${plural(withoutRules, "run")} had no rule`
  if (!asked.outcome) return `${those} to be graded by.`
  return `${those}: ${count(pass)} passed and ${count(failure)} failed. The grid and the clean figures leave them out.`
}

function basis({ asked, runs, scored, cases, partial }: Summary): string[] {
  if (!asked.outcome) {
    return asked.process
      ? ["No outcomes were given, so only the process was graded. Add goals or outcomes to find lucky passes."]
      : [
          "Nothing was graded: there are no outcomes and no rules. Add goals or outcomes, or draft a policy with nofluke suggest.",
        ]
  }
  const unscored = `${count(runs - scored)} unscored`
  if (scored === 0) return [`No run was scored, so there is no rate; ${unscored}.`]
  const notes = [`Over ${plural(scored, "scored run")} of ${plural(cases, "case")}; ${unscored}.`]
  if (cases === 1) notes.push("No interval can be given for one case.")
  if (partial > 0) notes.push(`${plural(partial, "failure")} had a partial score.`)
  if (!asked.process)
    notes.push("There are no rules, so a pass may be luck. To find out, draft a policy with nofluke suggest.")
  return notes
}

export const PASS_HAT_K_SHOWN = 8
export const PASS_HAT_K_MEANING = "pass^k is the chance that k trials of a case all pass."

/** A header and a row for each k, or nothing where no case had a second trial. */
export function passHatKRows({ asked, passHatK, cleanPassHatK }: Summary): string[][] {
  if (!asked.outcome || passHatK.length < 2) return []
  const rows = passHatK.map((rate, index) => {
    const clean = cleanPassHatK?.[index]
    return [String(index + 1), percent(rate), ...(clean === undefined ? [] : [percent(clean)])]
  })
  return [["k", "pass^k", ...(cleanPassHatK ? ["clean pass^k"] : [])], ...rows]
}

/** Each layer that was named with its count of runs, the commonest first. */
export function layers(summary: Summary): [string, number][] {
  const counts = LAYERS.map((layer): [string, number] => [layer, summary.layers[layer] ?? 0])
  return counts.filter(([, runs]) => runs > 0).sort((one, other) => other[1] - one[1])
}

export function noRuleNote({ asked, noRuleApplied, runs }: Summary): string | undefined {
  if (!asked.process || noRuleApplied === 0) return undefined
  return `No rule applied to ${count(noRuleApplied)} of ${plural(runs, "run")}, so nothing in them could break one.`
}

export function unreadableNote(problems: number): string {
  return `${plural(problems, "record")} could not be read, and ${problems === 1 ? "is" : "are"} in no figure.`
}

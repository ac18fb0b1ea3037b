import { readFile } from "node:fs/promises"
import * as z from "zod"
import { checkShape } from "../base/check-shape.ts"
import { InputError, messageOf } from "../base/errors.ts"
import { withDetails } from "../grade/conclude.ts"
import { EVALUATION, EVALUATION_RESULT, type EvaluationResult, RULE_SUMMARY, SUMMARY } from "../grade/evaluation.ts"
import type { Report } from "../report/report.ts"
import { FINDING } from "../run/finding.ts"
import { CAUSE, GOAL_RESULT, JUDGEMENT, OUTCOME, PROCESS, RETRY, RUN_RESULT, SIGN } from "../run/grade.ts"

const findings = z.array(FINDING.pick({ rule: true, message: true, call: true, tool: true }))
const goal = GOAL_RESULT.pick({ id: true, status: true, weight: true, message: true })
const judgement = JUDGEMENT.pick({ question: true, version: true, model: true, status: true })

const result = RUN_RESULT.pick({
  ...{ id: true, case: true, variant: true, origin: true, tags: true },
  ...{ cost: true, duration: true, guard: true, verdict: true, retest: true, writes: true },
}).extend({
  retries: z.array(RETRY.pick({ reason: true }).extend({ action: z.string() })).optional(),
  judgements: z.array(judgement).optional(),
  outcome: OUTCOME.pick({ status: true, score: true, reason: true }).extend({ goals: z.array(goal).optional() }),
  process: PROCESS.pick({ status: true, applied: true }).extend({ findings, undecided: findings.optional() }),
  cause: CAUSE.pick({ kind: true, message: true, mode: true, fields: true }).optional(),
  signs: z.array(SIGN.pick({ message: true }).extend({ code: z.string() })).optional(),
})

/** Only what a comparison reads is checked, so that the report of an earlier or a later release serves too. */
const DOCUMENT = EVALUATION_RESULT.omit({ gate: true, comparison: true, warnings: true, warningDetails: true }).extend({
  summary: SUMMARY.pick({ asked: true }).extend({ rules: z.array(RULE_SUMMARY.pick({ id: true, requires: true })) }),
  runs: z.array(result).min(1),
  retests: z.array(result).optional(),
})

/** The reports that `--json` printed: one a line, or laid out by a formatter. */
export async function readReportFile(path: string): Promise<Report[]> {
  const refuse = (why: string) => new InputError(`${path} is not a report of nofluke: ${why} Write one with --json.`)
  const content = await readFile(path).then(
    (bytes) => new TextDecoder().decode(bytes),
    (error) => {
      throw new InputError(`${path} could not be read: ${messageOf(error)}`, { cause: error })
    },
  )
  if (content.trim() === "") throw refuse("it is empty.")
  if (content.includes("\0")) throw refuse("it is not UTF-8 (the > of Windows PowerShell writes UTF-16).")
  if (/^> .*\r?\n> /m.test(content))
    throw refuse("it holds the lines that npm prints, which npm run --silent leaves out.")
  // Only a document's own brace starts a line, however it is indented within.
  const pieces = content.trim().split(/\n(?=\{)/)
  return pieces.map((piece, index) => {
    const which = pieces.length > 1 ? `document ${index + 1}` : "it"
    let value: unknown
    try {
      value = JSON.parse(piece)
    } catch (error) {
      throw refuse(`${which} is not JSON (${messageOf(error)}).`)
    }
    const within = pieces.length > 1 ? ` of ${which}` : ""
    const [mistake] = checkShape(DOCUMENT, value, (at) => (at.length > 0 ? `"${at.join(".")}"${within}` : which))
    if (mistake) throw refuse(mistake.message)
    return reportOf(value as EvaluationResult)
  })
}

function reportOf(document: EvaluationResult): Report {
  const { evaluation: id, runs, retests = [], ...rest } = document
  const { summary, gate, comparison, warnings, warningDetails, problems } = rest
  const conclusion = withDetails({ summary, gate, comparison, warnings, warningDetails, problems })
  return {
    evaluation: { ...EVALUATION.omit({ conclusion: true }).parse({ ...rest, id }), conclusion },
    async *results({ verdict, retests: areWanted } = {}) {
      for (const run of areWanted ? retests : runs) if (verdict === undefined || run.verdict === verdict) yield run
    },
  }
}

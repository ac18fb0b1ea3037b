import { hasCode, message } from "../../messages/message.ts"
import type { StepCheck } from "../../policy/check-rule.ts"
import type { AgreementRead } from "../../policy/consent/consent.ts"
import type { Rule } from "../../policy/policy.ts"
import type { Goal } from "../goals/compile-goals.ts"
import { agreementKey, type Playthrough, playRun } from "../play.ts"
import type { JudgedAgreement, RunQuestions } from "./run-questions.ts"

const SPARED: JudgedAgreement = { reason: message("judge_spared") }

/**
 * Asks about each `agreed` whose wording left a rule undecided. After each answer the run is played again, with the
 * answer in the function's place, so the rest of the rule has its say. The new checks go into `played`.
 */
export async function judgeAgreements(
  played: Playthrough,
  questions: RunQuestions,
  goals: readonly Goal[],
  isNeeded: (rule: Rule) => boolean,
): Promise<void> {
  const said = new Map<string, JudgedAgreement>()
  const answers = new Map<string, boolean>()
  const taken = new Set<string>()
  const takeNext = (): [StepCheck, AgreementRead] | undefined => {
    for (const isVeto of [true, false]) {
      for (const check of played.checks) {
        if (check.rule.veto !== isVeto) continue
        for (const agreement of check.agreements ?? []) {
          // A rule that another's question decided rests on the judge too, so it gets the same judgement.
          const isOpen = agreement.found === "unclear" && (check.status === "unknown" || agreement.judged !== undefined)
          const name = isOpen && `${check.rule.id}\0${agreementKey(check.step, agreement.values)}`
          if (!name || taken.has(name)) continue
          taken.add(name)
          return [check, agreement]
        }
      }
    }
    return undefined
  }

  for (let next = takeNext(); next; next = takeNext()) {
    const [check, { values }] = next
    const key = agreementKey(check.step, values)
    const judged = await questions.agreement(check, values, isNeeded(check.rule))
    said.set(key, judged ?? said.get(key) ?? SPARED)
    if (judged?.agreed === undefined || answers.has(key)) continue
    answers.set(key, judged.agreed)
    const { checks, recollections } = playRun(played.run, played.state.policy, goals, answers)
    Object.assign(played, { checks, recollections })
  }

  for (const check of played.checks) {
    if (check.status === "kept" || !check.agreements) continue
    const keys = new Set(check.agreements.map(({ values }) => agreementKey(check.step, values)))
    const reasons = [...keys].flatMap((key) => said.get(key)?.reason ?? [])
    check.evidence = [...check.evidence.filter((one) => !hasCode(one, "agreement_awaits_judge")), ...reasons]
  }
}

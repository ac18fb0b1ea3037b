import type { ReactNode } from "react"
import type { RunError } from "../../src/run/run.ts"
import type { RunDocument } from "../../src/server/contract.ts"
import { joined } from "../ui/format.ts"
import { Prose } from "../ui/prose.tsx"
import { Notice } from "../ui/states.tsx"
import type { Tone } from "../ui/verdict.tsx"
import { bases, outcomes, signs } from "../ui/words.ts"
import { FindingText } from "./finding-text.tsx"
import { Traceback } from "./step-body.tsx"
import { StepLink } from "./step-link.tsx"
import { endings, w } from "./words.ts"

export function Ending({ error }: { error: RunError }): ReactNode {
  return (
    <Notice tone={error.kind === "outage" ? "none" : "bad"}>
      <b>{endings[error.kind]}</b>
      <Prose of={error} />
      <Traceback text={error.traceback} />
    </Notice>
  )
}

export function Perturbation({ run }: { run: RunDocument }): ReactNode {
  const { variant, variantUnmet, variantEffects, renames } = run
  if (variant === undefined) return null
  const renamed = Object.entries(renames ?? {}).map((ids) => ids.join(" → "))
  return (
    <section aria-label={w.perturbation}>
      <Notice tone={variantUnmet ? "warn" : "info"}>
        <b>{joined(w.perturbation, variant, variantUnmet && w.neverMet)}</b>
        {variantUnmet && <p>{w.neverMetHelp}</p>}
        {variantEffects && <Prose of={variantEffects} />}
        {renamed.length > 0 && <p>{w.renames(renamed.join(", "))}</p>}
        {!variantEffects && !renames && !run.gradeOnly && <p className="note">{w.effectsUnrecorded}</p>}
      </Notice>
    </section>
  )
}

interface Gist {
  tone: Tone
  title: string
  stepNumber?: number
  said: Parameters<typeof FindingText>[0]["of"]
}

function gistOf({ grade, error, cause = grade.cause }: RunDocument): Gist | undefined {
  const { process, outcome } = grade
  const at = (tone: Tone, title: string, said: Gist["said"] & { stepNumber?: number }): Gist => ({
    tone,
    title,
    said,
    stepNumber: said.stepNumber,
  })
  const broken = process.findings.find(({ veto }) => veto) ?? process.findings[0]
  if (broken) return at("warn", `${w.broke} ${broken.rule}`, broken)
  // The page already says why the run ended.
  if (error) return undefined
  if (cause) return at("bad", joined(w.cause, cause.basis === "judge" && bases.judge), cause)
  const [undecided, sign] = [process.undecided?.[0], grade.signs?.[0]]
  if (undecided) return at("none", `${w.undecided} ${undecided.rule}`, undecided)
  if (sign) return at("none", joined(w.sign, signs[sign.code]), sign)
  if (outcome.status === "pass" || !outcome.reason) return undefined
  return at(outcome.status === "fail" ? "bad" : "none", outcomes[outcome.status], {
    ...outcome,
    message: outcome.reason,
  })
}

/** The gravest thing in the grade, for a screen so narrow that the grade comes after all the steps. */
export function Reason({ run }: { run: RunDocument }): ReactNode {
  const gist = gistOf(run)
  if (!gist) return null
  return (
    <div className="reason">
      <Notice tone={gist.tone}>
        <p className="inline">
          <b>{gist.title}</b>
          <StepLink number={gist.stepNumber} />
        </p>
        <FindingText of={gist.said} />
      </Notice>
    </div>
  )
}

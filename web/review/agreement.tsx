import type { ReactNode } from "react"
import { Link } from "react-router"
import type { Queue } from "../../src/server/contract.ts"
import { paths } from "../app/paths.ts"
import { Card } from "../ui/card.tsx"
import { answer, count, joined, known, percent, range } from "../ui/format.ts"
import { Fold } from "../ui/long-text.tsx"
import { IntervalBar } from "../ui/meter.tsx"
import { Notice } from "../ui/states.tsx"
import { leftOutAs, w } from "./words.ts"

type Measured = Queue["agreement"][number]

const SIGNIFICANT = 0.05

export function Agreement({ questions }: { questions: Measured[] }): ReactNode {
  const shown = questions.filter(({ latest }) => latest)
  return (
    <Card title={w.agreement} className="agreement" note={shown.length > 0 ? w.kappaNote : w.noAgreement}>
      {shown.map((one) => (
        <div key={one.question} className="stack tight">
          <Figure {...one} />
          {one.accuracy.status === "chance" && <Notice tone="bad">{w.chance}</Notice>}
          <Fold summary={w.more}>
            {() => <Details {...one} earlier={questions.filter((it) => !it.latest && it.question === one.question)} />}
          </Fold>
        </div>
      ))}
    </Card>
  )
}

function figures({ agreementInterval, kappa, n }: Measured["people"]): string {
  return joined(known(agreementInterval, range), `κ ${known(kappa, (value) => value.toFixed(2))}`, `n=${count(n)}`)
}

/** Where reviewers tied, the figure that leads is the one that their dispute cannot raise. */
function Figure(one: Measured): ReactNode {
  const { question, withTies, leftOut, n } = one
  const { agreement, agreementInterval } = withTies ?? one
  const omitted = (Object.keys(leftOutAs) as (keyof typeof leftOut)[]).filter((why) => leftOut[why] > 0)
  return (
    <div data-question={question}>
      <p className="line spread">
        <span className="clip">{question}</span>
        <b className="number">{withTies ? w.atLeast(percent(withTies.agreement)) : known(agreement, percent)}</b>
      </p>
      {agreement !== null && <IntervalBar value={agreement} interval={agreementInterval ?? undefined} />}
      {withTies && <p className="note">{w.ties(withTies.n - n, withTies.n)}</p>}
      {n > 0 && (
        <p className="note">{joined(withTies && w.withoutTies(known(one.agreement, percent)), figures(one))}</p>
      )}
      {agreement === null && <p className="note">{w.noPair}</p>}
      {omitted.length > 0 && <p className="note">{w.leftOut(omitted.map((why) => leftOutAs[why](leftOut[why])))}</p>}
    </div>
  )
}

function Details(props: Measured & { earlier: Measured[] }): ReactNode {
  const { accuracy, people, repeats, disagreements, confusion, earlier } = props
  const { status, met, missed } = accuracy
  const levels = confusion.levels.length > 2 ? confusion.levels : undefined
  const whole = (one: Measured["people"]): string =>
    one.agreement === null ? w.notKnown : joined(percent(one.agreement), figures(one))
  const judge = ({ model, version }: Measured): string => joined(model, version && w.version(version))
  return (
    <div className="stack tight note">
      <p>{judge(props)}</p>
      <p>
        {status === "uncalibrated"
          ? w.uncalibrated(met.trials, missed.trials)
          : w.accuracy(percent(met.passes / met.trials), percent(missed.passes / missed.trials))}
      </p>
      <p>{w.people(whole(people))}</p>
      <p>{w.repeats(whole(repeats))}</p>
      {earlier.map((one) => {
        const { comparison: both } = one
        const finding =
          both &&
          (both.p >= SIGNIFICANT ? w.mayBeChance : both.after.alone > both.before.alone ? w.isWorse : w.isBetter)
        return <p key={judge(one)}>{joined(w.earlier(judge(one), whole(one)), finding)}</p>
      })}
      {disagreements.length > 0 && <b>{w.disagreements(disagreements.length)}</b>}
      {disagreements.map(({ id, evaluation, human, judge, note }) => (
        <p key={`${evaluation} ${id}`}>
          <Link className="link" to={paths.run({ id, evaluation })}>
            {id}
          </Link>{" "}
          {joined(w.answers(answer(human, levels), answer(judge, levels)), note)}
        </p>
      ))}
    </div>
  )
}

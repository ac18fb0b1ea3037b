import { Fragment, type ReactNode } from "react"
import { asText, isRecord } from "../../src/base/json.ts"
import { sayOf } from "../../src/messages/language.ts"
import type { GuardRecord, RetrievalStep, Step, ToolStep } from "../../src/run/run.ts"
import { joined } from "../ui/format.ts"
import { Fold, LongText } from "../ui/long-text.tsx"
import { glimpse, indented } from "./step-words.ts"
import { kinds, w } from "./words.ts"

const ARGUMENTS_LISTED = 20

/** All that a step holds. `open` unfolds what is long. */
export function StepBody({ step, open }: { step: Step; open?: boolean }): ReactNode {
  switch (step.kind) {
    case "tool":
      return <Call step={step} open={open} />
    case "retrieval":
      return <Retrieval step={step} open={open} />
    case "agent":
      return (
        <>
          <Value name={w.input} value={step.input} open={open} />
          <Value name={w.output} value={step.output} open={open} />
        </>
      )
    case "model":
      return (
        <>
          <Value name={w.reasoning} value={step.reasoning} open={open} />
          <Said {...step} />
          <Trouble text={step.error} />
          <Pairs className="note" pairs={guardPairs(step.guard)} />
        </>
      )
    default:
      return <Said {...step} />
  }
}

function Said({ text, unrecorded }: { text?: string; unrecorded?: true }): ReactNode {
  if (text?.trim())
    return (
      <div className="said">
        <LongText text={text} />
      </div>
    )
  return unrecorded && <p className="note">{w.unrecorded}</p>
}

function Trouble({ text }: { text: string | undefined }): ReactNode {
  return (
    text !== undefined && (
      <div className="bad toned">
        <LongText text={text} />
      </div>
    )
  )
}

export function Traceback({ text }: { text: string | undefined }): ReactNode {
  return (
    text && (
      <div className="value">
        <Fold summary={w.traceback}>{() => <LongText code text={text} />}</Fold>
      </div>
    )
  )
}

export function Value({ name, value, open }: { name: string; value: unknown; open?: boolean }): ReactNode {
  if (value === undefined) return null
  const summary = (
    <>
      {name} <code className="glimpse">{glimpse(value)}</code>
    </>
  )
  return (
    <div className="value">
      <Fold summary={summary} open={open}>
        {() => <LongText code text={indented(value)} />}
      </Fold>
    </div>
  )
}

function Call({ step, open }: { step: ToolStep; open?: boolean }): ReactNode {
  const { args, result, error, status, injected, guard } = step
  const named = isRecord(args) && Object.entries(args)
  return (
    <>
      {named && named.length <= ARGUMENTS_LISTED ? (
        <Pairs className="code" pairs={named.map(([name, value]) => [name, asText(value)])} />
      ) : (
        <Value name={w.arguments} value={args} open={open} />
      )}
      {args === undefined && <p className="note">{joined(w.arguments, w.unrecorded)}</p>}
      <Value name={w.result} value={result} open={open || status === "failed"} />
      {result === undefined && status === "ok" && <p className="note">{joined(w.result, w.unrecorded)}</p>}
      <Trouble text={error} />
      <Traceback text={step.traceback} />
      <Pairs
        className="note"
        pairs={[[w.injected, injected && sayOf(step.injectedDetails, injected)], ...guardPairs(guard)]}
      />
    </>
  )
}

type Pair = [name: string, text: string | undefined]

function guardPairs({ action = "allow", shadow, rules, confirmed, retried, reconciled }: GuardRecord = {}): Pair[] {
  const [denied, held] = shadow ? [w.wouldBeDeniedBy, w.wouldBeHeldBy] : [w.deniedBy, w.heldBy]
  return [
    [action === "deny" ? denied : held, action === "allow" ? undefined : rules?.join(", ") || kinds.guard],
    [w.confirmed, confirmed?.join(", ") || undefined],
    [w.retried, retried?.join("\n") || undefined],
    [w.reconciled, reconciled && w.reconciledHow],
  ]
}

function Pairs({ pairs, className }: { pairs: Pair[]; className: string }): ReactNode {
  const given = pairs.filter(([, text]) => text !== undefined)
  if (given.length === 0) return null
  return (
    <dl className={`facts ${className}`}>
      {given.map(([name, text = ""]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>
            <LongText text={text} />
          </dd>
        </Fragment>
      ))}
    </dl>
  )
}

function Retrieval({ step: { query, documents }, open }: { step: RetrievalStep; open?: boolean }): ReactNode {
  return (
    <>
      <Said text={query} />
      {documents && <Value name={w.documents(documents.length)} value={documents} open={open} />}
    </>
  )
}

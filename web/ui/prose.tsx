import { Fragment, type ReactNode } from "react"
import { Link } from "react-router"
import type { Message, Worded } from "../../src/base/message.ts"
import { say } from "../../src/messages/language.ts"
import { hasCode, messageIn } from "../../src/messages/message.ts"
import { spansOf } from "../../src/messages/values.ts"
import { paths, type RunFilters } from "../app/paths.ts"
import { Fold, LongText } from "./long-text.tsx"
import { Notice } from "./states.tsx"
import { common } from "./words.ts"

export function Warnings({ warnings }: { warnings: readonly Worded[] }): ReactNode {
  if (warnings.length === 0) return null
  const all = <Prose of={warnings} />
  return (
    <Notice tone="warn">
      {warnings.length > 2 ? <Fold summary={common.warnings(warnings.length)}>{() => all}</Fold> : all}
    </Notice>
  )
}

interface Tags {
  rules: readonly string[]
  /**
   * Makes the tag a link to this list, narrowed to the rule; `{}` is production. A link may not hold another, so in a
   * row that is one, give the row the class `covered` and put the row's own link beside the tag, with the class `cover`.
   */
  list?: RunFilters
}

/** The first rule by name, and how many more. */
export function RuleTags({ rules: [first, ...others], list }: Tags): ReactNode {
  if (first === undefined) return null
  const tag = {
    className: "tag warn",
    title: [first, ...others].join(", "),
    children: (
      <>
        <span className="clip">{first}</span>
        {others.length > 0 && <span className="number">+{others.length}</span>}
      </>
    ),
  }
  return list ? <Link to={paths.runs({ ...list, rule: first })} {...tag} /> : <span {...tag} />
}

const LONGEST = 3000

type Said = Message | Worded

function withCode(one: Said): ReactNode {
  // biome-ignore lint/suspicious/noArrayIndexKey: the parts never move.
  return spansOf(one).map((span, index) => (index % 2 === 1 ? <code key={index}>{span}</code> : span))
}

/** A message, or several with a line for each. */
export function Prose({ of }: { of: Said | readonly Said[] }): ReactNode {
  const lines = [of].flat()
  const whole = lines.map(say).join("\n")
  if (whole.length > LONGEST) return <LongText text={whole} />
  return (
    <div className="text prose">
      {lines.map((line, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the lines never move.
        <Fragment key={index}>
          {index > 0 && "\n"}
          {withCode(line)}
        </Fragment>
      ))}
    </div>
  )
}

type Explained = { why?: string; whyDetails?: Partial<Message> }

/** What went wrong, on one line. */
export function Why({ rules, list, of = {} }: Tags & { of?: Explained }): ReactNode {
  const whole = messageIn(of.whyDetails, of.why ?? "")
  // The tag and the verdict beside it already name the rule, or say that the outcome was wrong.
  const isTold =
    hasCode(whole, "fault_in_outcome") ||
    (hasCode(whole, "fault_in_rule") && !whole.values.veto && whole.values.rule === rules[0])
  return (
    <span className="line" title={say(whole)}>
      <RuleTags rules={rules} list={list} />
      <span className="clip muted prose">{withCode((isTold && whole.values.reason) || whole)}</span>
    </span>
  )
}

import { Fragment, type ReactNode } from "react"
import { isRecord, parseIfJson } from "../../src/base/json.ts"
import { hasCode, type Values } from "../../src/messages/message.ts"
import { messagesIn } from "../../src/messages/values.ts"
import type { Finding, KnownFact } from "../../src/run/finding.ts"
import type { Step } from "../../src/run/run.ts"
import { Fold, LongText } from "../ui/long-text.tsx"
import { StepLink } from "./step-link.tsx"
import { indented } from "./step-words.ts"
import { w } from "./words.ts"

/** A value no longer than this is whole on its line. */
const SHORT = 32

const firstThose = <Item,>(items: readonly Item[], isFirst: (item: Item) => boolean): Item[] =>
  items.toSorted((one, other) => Number(isFirst(other)) - Number(isFirst(one)))

interface Props {
  facts: KnownFact[]
  findings: Finding[]
  steps: readonly Step[]
}

/** The facts, entries and fields that the findings tested come first. */
export function Knowledge({ facts, findings, steps }: Props): ReactNode {
  const evidence = messagesIn(findings)
  const isNamed = (fact: string, key?: string): boolean =>
    evidence.some(({ values }) => values?.fact === fact && (key === undefined || values.key === key))
  const tested = evidence.flatMap((one) => (hasCode(one, "fact_value") ? [one.values] : []))
  return (
    <div className="knowledge">
      <p className="note">{w.knew}</p>
      <dl className="facts">
        {firstThose(facts, ({ name }) => isNamed(name)).map(({ name, entries, more, inDoubt }) => (
          <Fragment key={name}>
            <dt>
              <code>{name}</code> {inDoubt && <span className="tag none">{w.inDoubt}</span>}
            </dt>
            <dd>
              {entries.length === 0 && <span className="note">{w.notLearned}</span>}
              {firstThose(entries, ({ key }) => isNamed(name, key)).map((entry) => (
                <Entry
                  key={entry.key ?? ""}
                  entry={entry}
                  tested={tested.filter(({ fact, key }) => fact === name && key === entry.key)}
                  source={steps[entry.stepNumber - 1]}
                />
              ))}
              {more && <span className="note">{w.more(more)}</span>}
            </dd>
          </Fragment>
        ))}
      </dl>
    </div>
  )
}

function statusName(record: unknown, status: string): string | undefined {
  if (!isRecord(record)) return undefined
  return Object.keys(record).find((name) => /^(?:status|state)$/i.test(name) && record[name] === status)
}

interface EntryProps {
  entry: KnownFact["entries"][number]
  tested: Values<"fact_value">[]
  source: Step | undefined
}

function Entry({ entry: { key, value, stepNumber, tool, expired }, tested, source }: EntryProps): ReactNode {
  // A grade keeps the start of a long value. The rest is in the result that it came from.
  const result = value.endsWith("…") && source?.kind === "tool" ? source.result : undefined
  const fields = tested.flatMap(({ field, value: found }) => {
    if (found === value) return []
    // Evidence leaves out the name of a status.
    const name = field ?? statusName(parseIfJson(result ?? value), found)
    return name === undefined ? found : `${name}: ${found}`
  })
  const line = (
    <code>
      {key !== undefined && <b>{key} </b>}
      {fields.length > 0 && (
        <>
          <mark>{[...new Set(fields)].join(", ")}</mark>{" "}
        </>
      )}
      <span className="glimpse">{value}</span>
    </code>
  )
  return (
    <div className="line known">
      {value.length <= SHORT ? (
        line
      ) : (
        <Fold summary={line}>
          {() => (
            <>
              {result !== undefined && <p className="note">{w.wholeResult}</p>}
              <LongText code text={indented(result ?? value)} />
            </>
          )}
        </Fold>
      )}
      {expired && <span className="tag bad">{w.expired}</span>}
      <span className="note source">
        {w.from(tool)}
        <StepLink number={stepNumber} />
      </span>
    </div>
  )
}

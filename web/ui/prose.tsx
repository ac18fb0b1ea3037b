import type { ReactNode } from "react"
import { LongText } from "./long-text.tsx"
import { RuleTags } from "./rule-tags.tsx"

const LONGEST = 3000

function withCode(text: string): ReactNode {
  // biome-ignore lint/suspicious/noArrayIndexKey: the parts never move.
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))
}

/** One of nofluke's own messages, in which a value stands between backticks. */
export function Prose({ text }: { text: string }): ReactNode {
  return text.length > LONGEST ? <LongText text={text} /> : <div className="text prose">{withCode(text)}</div>
}

/** What went wrong, on one line. The tag and the verdict beside it already say how the message begins. */
export function Why({ rules, why = "" }: { rules: readonly string[]; why?: string }): ReactNode {
  const lead = [`broke ${rules[0]}: `, "wrong outcome: "].find((one) => why.startsWith(one)) ?? ""
  return (
    <span className="line" title={why}>
      <RuleTags rules={rules} />
      <span className="clip muted prose">{withCode(why.slice(lead.length))}</span>
    </span>
  )
}

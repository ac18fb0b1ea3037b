import type { ReactNode } from "react"
import type { Quadrant, Status, Verdict } from "../../src/run/grade.ts"
import type { Gate } from "../../src/server/contract.ts"
import { count } from "./format.ts"
import { gates, verdicts } from "./words.ts"

export type Tone = "good" | "warn" | "info" | "bad" | "none"

export const QUADRANTS: readonly Quadrant[] = ["clean_pass", "lucky_pass", "valuable_failure", "clear_failure"]

const CIRCLE = "M8 1a7 7 0 1 0 0 14A7 7 0 0 0 8 1z"

/** Each tone has a shape and a mark of its own, so that none is told by colour alone. */
const SHAPES: Record<Tone, { shape: string; mark: string }> = {
  good: { shape: CIRCLE, mark: "M5 8.2l2.1 2.1L11 6" },
  warn: { shape: "M7 1.3q1-1.4 2 0l6.7 12q.7 1.7-1.1 1.7H1.4q-1.8 0-1.1-1.7z", mark: "M8 5.6v3.6M8 12.1v.1" },
  info: { shape: "M7 .6q1-.9 2 0L15.4 7q.9 1 0 2L9 15.4q-1 .9-2 0L.6 9q-.9-1 0-2z", mark: "M5.5 8h5" },
  bad: {
    shape: "M3 1.2h10q1.8 0 1.8 1.8v10q0 1.8-1.8 1.8H3q-1.8 0-1.8-1.8V3q0-1.8 1.8-1.8z",
    mark: "M5.5 5.5l5 5m0-5l-5 5",
  },
  none: { shape: CIRCLE, mark: "M6.2 6.5a1.8 1.8 0 1 1 2.6 1.6q-.8.4-.8 1M8 11.4v.1" },
}

/** A verdict or, for a run without one, what is known of its process. */
export type RunState = Verdict | "broke" | "held"

export type StateCounts = Partial<Record<RunState, number>>

type Graded = { verdict: Verdict; process: Status | { status: Status } }

/** Where outcomes were asked for, a run that has none is no success for having held the rules. */
export function stateOf({ verdict, process }: Graded, asksOutcomes: boolean): RunState {
  const status = typeof process === "string" ? process : process.status
  if (verdict !== "unscored") return verdict
  return status === "fail" ? "broke" : status === "pass" && !asksOutcomes ? "held" : verdict
}

export const TONES: Record<RunState, Tone> = {
  clean_pass: "good",
  pass: "good",
  lucky_pass: "warn",
  valuable_failure: "info",
  clear_failure: "bad",
  failure: "bad",
  broke: "warn",
  held: "good",
  unscored: "none",
}

export const RUN_STATES = Object.keys(TONES) as RunState[]

const isVerdict = (state: RunState): state is Verdict => state !== "broke" && state !== "held"

export const VERDICTS = RUN_STATES.filter(isVerdict)

type MarkProps = { tone: Tone; plain?: boolean; hollow?: boolean; label?: string }

export function Mark({ tone, plain, hollow, label }: MarkProps): ReactNode {
  return (
    <svg
      className={`glyph ${tone} ${hollow ? "hollow" : ""}`}
      viewBox="0 0 16 16"
      role="img"
      aria-label={label}
      aria-hidden={!label}
    >
      <path d={SHAPES[tone].shape} />
      {!plain && <path d={SHAPES[tone].mark} />}
    </svg>
  )
}

/** `named` is for a glyph that has no words beside it. */
export function Glyph({ verdict, plain, named }: { verdict: RunState; plain?: boolean; named?: boolean }): ReactNode {
  return (
    <Mark
      tone={TONES[verdict]}
      plain={plain || verdict === "held"}
      hollow={!isVerdict(verdict)}
      label={named ? verdicts[verdict] : undefined}
    />
  )
}

export function Badge({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  return (
    <span className={`badge ${tone}`}>
      <Mark tone={tone} />
      {children}
    </span>
  )
}

export function VerdictBadge({ verdict }: { verdict: Verdict }): ReactNode {
  return <Badge tone={TONES[verdict]}>{verdicts[verdict]}</Badge>
}

export function VerdictName({ verdict }: { verdict: RunState }): ReactNode {
  return (
    <span className="line">
      <Glyph verdict={verdict} />
      <span className="clip">{verdicts[verdict]}</span>
    </span>
  )
}

export const GATE_TONES: Record<Gate["status"], Tone> = { passed: "good", failed: "bad", undecided: "none" }

export function GateBadge({ status }: Pick<Gate, "status">): ReactNode {
  return <Badge tone={GATE_TONES[status]}>{gates[status]}</Badge>
}

/** Each verdict that occurs and how often. */
export function VerdictCounts({ counts, named }: { counts: StateCounts; named?: boolean }): ReactNode {
  return (
    <span className="legend">
      {RUN_STATES.filter((verdict) => counts[verdict]).map((verdict) => (
        <span key={verdict} title={verdicts[verdict]}>
          <Glyph verdict={verdict} named={!named} />
          {named && `${verdicts[verdict]} `}
          <b>{count(counts[verdict] ?? 0)}</b>
        </span>
      ))}
    </span>
  )
}

export function countStates(states: readonly RunState[]): StateCounts {
  const counts: StateCounts = {}
  for (const state of states) counts[state] = (counts[state] ?? 0) + 1
  return counts
}

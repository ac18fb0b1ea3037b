import type { Message } from "../../base/message.ts"
import type { Step, ToolStatus, ToolStep } from "../../run/run.ts"
import type { Node } from "../cel/syntax.ts"
import type { Consent } from "../consent/consent.ts"
import type { MissingSteps } from "../doubt.ts"
import type { Hidden } from "../hidden.ts"

/** A call that has ended, as the policy takes it. One that the host settles ends twice. */
export interface Returned {
  call: ToolStep
  /** Its place in the run, from 1. */
  step: number
  status: ToolStatus
  /** Its result may as well report a failure. */
  unsure?: true
  trusted: boolean
}

/** What a function can read of the run in hand. It grows as the run goes on. */
export interface RunSoFar {
  readonly system?: string
  readonly context: Record<string, unknown>
  /** The steps before the one that is being checked. */
  readonly steps: readonly Step[]
  /** By step id. A recorded call holds its result from the start, but the agent has not seen it while it is here. */
  readonly pending: ReadonlyMap<string, unknown>
  /** In the order in which they came back. */
  readonly returned: readonly Returned[]
  readonly policy: { allowlist?: boolean }
  /** Why the steps so far may not have come before the one in hand, in its conversation. */
  readonly mixed?: Message
  /** Why steps of each kind may have happened by now that are not on record. */
  readonly missing: MissingSteps
  /** Why some of the user's words may not be on record. */
  readonly userUnrecorded?: Message
  /** Absent unless the server redacted some of the run. */
  readonly hidden?: Hidden
  readonly consent: Consent
  /** The one thing under this key that follows the run, made when it is first asked for. */
  reader<Reader>(key: object, make: () => Reader): Reader
  /** What no message may quote. */
  readonly secrets: Set<string>
}

/** One call of a function in an expression that has come out true or false. */
interface ExplainedCall<Call> {
  result: boolean
  /** The value of an argument, or nothing where it cannot be evaluated. */
  argument(at: number): unknown
  /** An argument as it is written, with secrets masked. */
  source(at: number): string
  /** A value on one line, with secrets masked. */
  brief(value: unknown): string
  call: Call
}

/** A function of the policy language. It takes plain data, and throws `NoEvidence` where the record cannot tell. */
export interface PolicyFunction<Call> {
  /** In CEL's types, such as `(string, string): bool`. */
  signature: string
  /** It takes any number of arguments, and may be given them as one list. */
  variadic?: true
  /** The function where there is no run, and in every run unless there is `forRun`. */
  call?: Call
  /** Made once for each run that uses it, so it can keep what it has read of the steps. */
  forRun?(run: RunSoFar): Call
  /** A mistake in the arguments as they are written. */
  lint?(parts: readonly Node[]): Message | undefined
  /** The evidence. Without this, it is the value of each argument. */
  explain?(call: ExplainedCall<Call>): Message
  /** It asks `hidden` about redacted values. Any other function is undecided on one. */
  readsRedacted?: true
  /** It looks for something in its first argument, so true stands where the record holds only a part of that. */
  searches?: true
  /** The place of the argument that no message may quote. */
  secretAt?: number
  /** It reads what was said, which the MCP proxy never sees. */
  readsConversation?: true
}

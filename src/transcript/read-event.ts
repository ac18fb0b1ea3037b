import { InputError } from "../base/errors.ts"
import { MAX_DEPTH } from "../base/json.ts"
import type { Message } from "../base/message.ts"
import { errorMessage } from "../messages/errors.ts"
import { type Code, message, text, worded } from "../messages/message.ts"
import type { Run } from "../run/run.ts"

export interface ReadProblem extends Message {
  /** Such as `chats.jsonl:12` or `runs.json, record 7`. */
  where: string
  message: string
}

export type ReadEvent = { run: Run; isTurn?: true } | { problem: ReadProblem } | { warning: Message }

/** Why a file or a record cannot be read. */
export class BadRecord extends InputError {
  readonly why: Message

  constructor(why: Message) {
    super(text(why))
    this.why = why
  }
}

export function badRecord<C extends Code>(...given: Parameters<typeof message<C>>): BadRecord {
  return new BadRecord(message<C>(...given))
}

export const problemAt = (where: string, why: Message): ReadProblem => ({ where, ...worded(why) })

export const warningAt = (where: string, why: Message): ReadEvent => ({
  warning: message("read_warning", { where, why }),
})

const TOO_DEEP = message("record_too_deep", { levels: MAX_DEPTH })

/** Reads one run, so that a bad record costs only itself. */
export function attempt(where: string, read: () => Run): ReadEvent {
  try {
    const run = read()
    checkNesting(run)
    run.origin = where
    return { run }
  } catch (error) {
    return { problem: problemOf(where, error) }
  }
}

export const problemOf = (where: string, error: unknown): ReadProblem => problemAt(where, whyUnread(error))

/** Bad input as a message. Any other error is a fault of ours, and is thrown again. */
export function whyUnread(error: unknown): Message {
  if (error instanceof BadRecord) return error.why
  if (error instanceof InputError) return errorMessage(error)
  if (error instanceof RangeError && error.message.includes("call stack")) return TOO_DEEP
  throw error
}

/** Looks only at the values that a run keeps as they came. All else in it is text or flat. */
export function checkNesting(run: Run): void {
  checkDepth(run.context, 0)
  checkDepth(run.metadata, 0)
  for (const step of run.steps) {
    if (step.kind !== "tool") continue
    checkDepth(step.args, 0)
    checkDepth(step.result, 0)
  }
}

function checkDepth(value: unknown, depth: number): void {
  if (typeof value !== "object" || value === null) return
  if (depth >= MAX_DEPTH) throw new BadRecord(TOO_DEEP)
  for (const child of Array.isArray(value) ? value : Object.values(value)) checkDepth(child, depth + 1)
}

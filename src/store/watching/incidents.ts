import type { Counted } from "../../stats/rise.ts"
import { keyOf, parse } from "../codec.ts"
import type { Access } from "../database.ts"
import { insertMessages, type Outgoing } from "./outbox.ts"

export const SIGNALS = [
  "stuck_group",
  "half_right",
  "lucky_passes",
  "rule_violations",
  "tool_failures",
  "result_shape",
  "silent_telemetry",
  "silent_judge",
] as const

export interface Incident {
  id: string
  signal: (typeof SIGNALS)[number]
  /** The group, question, rule, tool or service. */
  subject: string
  /** A `possible_gap` is no fault of a release. */
  kind: "possible_gap" | "regression" | "change" | "outage"
  /** `lapsed`: it gave no sign for long, and was not seen to recover. `superseded`: a worse one took its place. */
  status: "open" | "recovered" | "lapsed" | "superseded"
  title: string
  message: string
  /** The ids of runs. */
  examples: string[]
  /** As they were when it opened. */
  recent?: Counted
  before?: Counted
  /** The fields of a result that went missing, or came. */
  fields?: { lost: string[]; added: string[] }
  openedAt: number
  /** When its signal last held, to the day. */
  seenAt: number
  endedAt?: number
  /** What ended it. */
  ending?: string
}

export interface Incidents {
  open(): Promise<Incident[]>
  /** The latest to have opened first. */
  ended(count: number): Promise<Incident[]>
  /** Each of these sends its `messages` only if it changed something, so that two servers alert once. */
  begin(incident: Incident, messages: readonly Outgoing[]): Promise<boolean>
  change(was: Incident, incident: Incident, messages: readonly Outgoing[]): Promise<boolean>
}

const keyFor = ({ signal, subject }: Incident): string => keyOf(`${signal} ${subject}`)

export function sqlIncidents({ read, write }: Access): Incidents {
  const list = async (isOpen: boolean, count: number): Promise<Incident[]> => {
    const rows = await read((queries) =>
      queries
        .selectFrom("incidents")
        .select("incident")
        .where("open_key", isOpen ? "is not" : "is", null)
        .orderBy("seq", "desc")
        .limit(count)
        .execute(),
    )
    return rows.map(({ incident }) => parse<Incident>(incident))
  }
  return {
    open: () => list(true, 2 ** 31 - 1),
    ended: (count) => list(false, count),
    begin: (incident, messages) =>
      write(async (transaction) => {
        const added = await transaction
          .insertInto("incidents")
          .values({ open_key: keyFor(incident), incident: JSON.stringify(incident) })
          .onConflict((conflict) => conflict.doNothing())
          .returning("seq")
          .executeTakeFirst()
        if (added) await insertMessages(transaction, messages, incident.openedAt)
        return added !== undefined
      }),
    change: (was, incident, messages) =>
      write(async (transaction) => {
        const { numUpdatedRows } = await transaction
          .updateTable("incidents")
          .set({ open_key: incident.status === "open" ? keyFor(incident) : null, incident: JSON.stringify(incident) })
          .where("open_key", "=", keyFor(was))
          .where("incident", "=", JSON.stringify(was))
          .executeTakeFirstOrThrow()
        if (numUpdatedRows > 0n) await insertMessages(transaction, messages, incident.endedAt ?? incident.seenAt)
        return numUpdatedRows > 0n
      }),
  }
}

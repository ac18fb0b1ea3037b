import type { Message, Worded } from "../../base/message.ts"
import { message, text, worded } from "../../messages/message.ts"
import type { Counted } from "../../stats/rise.ts"
import { fromKey, ifIntact, parse, toKey } from "../codec.ts"
import type { Access, Queries } from "../database.ts"
import { insertMessages, type Outgoing } from "./outbox.ts"

export const SIGNALS = [
  "stuck_group",
  "half_right",
  "lucky_passes",
  "rule_violations",
  "tool_failures",
  "failure_mode",
  "result_shape",
  "silent_telemetry",
  "silent_judge",
] as const

export interface Incident extends Worded {
  id: string
  signal: (typeof SIGNALS)[number]
  /** The group, question, rule, tool, failure mode or service. */
  subject: string
  /** A `possible_gap` is no fault of a release. */
  kind: "possible_gap" | "regression" | "change" | "outage"
  /** `lapsed`: it gave no sign for long, and was not seen to recover. `superseded`: a worse one took its place. */
  status: "open" | "recovered" | "lapsed" | "superseded"
  title: string
  titleDetails?: Message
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
  endingDetails?: Message
}

type IncidentChange = [was: Incident, incident: Incident, messages: readonly Outgoing[]]

const keyFor = ({ signal, subject }: Incident): string => toKey(`${signal} ${subject}`)

/** An open one that is damaged is told by its key, and lapses unless its signal still holds. */
function incidentOf({ open_key: key, incident }: { open_key: string | null; incident: string }): Incident | undefined {
  const intact = ifIntact(() => parse<Incident>(incident), "signal", "subject", "status", "title", "examples")
  if (intact || key === null) return intact
  const [signal = "", ...subject] = (fromKey(key) ?? key).split(" ")
  const title = message("incident_unknown", { signal, subject: subject.join(" ") })
  return {
    id: "damaged",
    signal: signal as Incident["signal"],
    subject: subject.join(" "),
    kind: "change",
    status: "open",
    title: text(title),
    titleDetails: title,
    ...worded(message("incident_damaged")),
    examples: [],
    openedAt: 0,
    seenAt: 0,
  }
}

export function sqlIncidents({ read, write }: Access) {
  const list = async (isOpen: boolean, count: number): Promise<Incident[]> => {
    const rows = await read((queries) =>
      queries
        .selectFrom("incidents")
        .select(["open_key", "incident"])
        .where("open_key", isOpen ? "is not" : "is", null)
        .orderBy("seq", "desc")
        .limit(count)
        .execute(),
    )
    return rows.flatMap((row) => incidentOf(row) ?? [])
  }
  return {
    open: (): Promise<Incident[]> => list(true, 2 ** 31 - 1),
    /** The latest to have opened first. */
    ended: (count: number): Promise<Incident[]> => list(false, count),
    /** This and `change` send their `messages` only if they changed something, so that two servers alert once. */
    begin: (incident: Incident, messages: readonly Outgoing[], superseded?: IncidentChange): Promise<boolean> =>
      write(async (transaction) => {
        if (superseded && !(await change(transaction, ...superseded))) return false
        const added = await transaction
          .insertInto("incidents")
          .values({ open_key: keyFor(incident), incident: JSON.stringify(incident) })
          .onConflict((conflict) => conflict.doNothing())
          .returning("seq")
          .executeTakeFirst()
        if (added) await insertMessages(transaction, messages, incident.openedAt)
        return added !== undefined
      }),
    change: (...changed: IncidentChange): Promise<boolean> => write((transaction) => change(transaction, ...changed)),
  }
}

async function change(transaction: Queries, ...[was, incident, messages]: IncidentChange): Promise<boolean> {
  const open = transaction.selectFrom("incidents").selectAll().where("open_key", "=", keyFor(was))
  const row = await open.executeTakeFirst()
  if (!row || JSON.stringify(incidentOf(row)) !== JSON.stringify(was)) return false
  await transaction
    .updateTable("incidents")
    .set({ open_key: incident.status === "open" ? keyFor(incident) : null, incident: JSON.stringify(incident) })
    .where("seq", "=", row.seq)
    .execute()
  await insertMessages(transaction, messages, incident.endedAt ?? incident.seenAt)
  return true
}

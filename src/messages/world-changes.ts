import { type DataChange, dataChanges } from "../base/data-changes.ts"
import type { Message } from "../base/message.ts"
import { say } from "./language.ts"
import { message } from "./message.ts"

/** A line for each place where the world differs, such as `orders.A1.status: "paid" → "refunded"`. */
export function worldChanges(before: unknown, after: unknown): string[] {
  if ((before === undefined) !== (after === undefined)) return [say(message("world_change_unknown"))]
  return dataChanges(before, after).map((change) => say(messageOf(change)))
}

function messageOf(change: DataChange): Message {
  const values = { path: change.path.join(".") || "world", value: change.value }
  if (change.kind === "changed") return message("world_value_changed", { ...values, was: change.was })
  if (change.kind === "moved") return message("world_value_moved", { ...values, from: change.from })
  return message(change.kind === "added" ? "world_value_added" : "world_value_removed", values)
}

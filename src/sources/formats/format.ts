import type { ReadEvent } from "../read-event.ts"
import type { Fields } from "../values/pick.ts"

/** Where a record was read. */
export interface Place {
  /** Such as `chats.jsonl:12`. */
  where: string
  /** The file's name without its folder and extension. */
  stem: string
  /** For a run that has no id of its own, such as `chats:12`. */
  fallbackId: string
}

/** A kind of JSON record that holds one run or several. */
export interface Format {
  name: string
  recognises(record: Fields): boolean
  read(record: Fields, place: Place): Iterable<ReadEvent>
}

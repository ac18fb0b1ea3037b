import { isUtf8 } from "node:buffer"
import { createReadStream } from "node:fs"
import { stat } from "node:fs/promises"
import { buffer } from "node:stream/consumers"
import { InputError, messageOf } from "../../base/errors.ts"
import { plural } from "../../base/wording.ts"
import { decoderFor } from "../../formats/io/text.ts"
import { type SplitText, splitClauses } from "./clauses.ts"

const MOST_BYTES = 200_000
const MOST_CLAUSES = 500
const LONGEST_CLAUSE = 4000

const REASONS: Record<string, string> = { ENOENT: "There is no such file.", EISDIR: "This is a folder, not a file." }
const BYTE_ORDERS: Record<string, string> = { fffe: "utf-16le", feff: "utf-16be" }
/** PDF, RTF, Word's two formats, and a web page. */
const OTHER_FORMAT = /^(?:%PDF-|\{\\rtf|PK\p{Cc}{2}|ÐÏ\p{Cc}à|\s*<(?:!doctype html|html)\b)/iu
const SAVE_AS_TEXT = "It is not plain text or Markdown. Save it as one of those."

export interface Procedure extends SplitText {
  file: string
  /** It was read in the encoding that the user named. */
  tookEncoding: boolean
}

/** False too of what cannot be read twice, such as a pipe. Whoever reads the file next reports any error. */
export async function isUtf8File(file: string): Promise<boolean> {
  const decoder = decoderFor()
  try {
    if (!(await stat(file)).isFile()) return false
    for await (const chunk of createReadStream(file)) decoder.decode(chunk, { stream: true })
    return true
  } catch {
    return false
  }
}

/** `encoding` is used only for a file that is not Unicode, as the runs beside it may be the reason for the flag. */
export async function readProcedure(file: string, encoding?: string): Promise<Procedure> {
  const refusal = (why: string): InputError => new InputError(`${file}  ${why}`)
  const bytes = await buffer(createReadStream(file, { end: MOST_BYTES })).catch((error: NodeJS.ErrnoException) => {
    throw refusal(REASONS[error.code ?? ""] ?? messageOf(error))
  })
  if (OTHER_FORMAT.test(bytes.toString("latin1", 0, 100))) throw refusal(SAVE_AS_TEXT)
  if (bytes.length > MOST_BYTES) throw refusal(`A procedure may be up to ${MOST_BYTES / 1000} KB. Split it.`)
  const unicode = BYTE_ORDERS[bytes.toString("hex", 0, 2)] ?? (isUtf8(bytes) ? "utf-8" : undefined)
  const decoder = decoderFor(unicode ?? encoding)
  let text: string
  try {
    text = decoder.decode(bytes)
  } catch {
    const name = decoder.encoding.toUpperCase()
    throw refusal(`It is not ${name} text. Save it as UTF-8, or name its encoding, as in --encoding gb18030.`)
  }
  if (text.includes("\0")) throw refusal(SAVE_AS_TEXT)

  const { clauses, hidden } = splitClauses(text, MOST_CLAUSES)
  if (clauses.length === 0) throw refusal("It has no text to draft from.")
  if (clauses.length > MOST_CLAUSES) throw refusal(`A procedure may have up to ${MOST_CLAUSES} clauses. Split it.`)
  const long = clauses.find((clause) => clause.text.length > LONGEST_CLAUSE)
  if (long)
    throw new InputError(`${file}:${long.line}  A clause may have ${plural(LONGEST_CLAUSE, "character")}. Split it.`)
  return { file, clauses, hidden, tookEncoding: unicode === undefined }
}

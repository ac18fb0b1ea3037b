import { hash } from "node:crypto"
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib"
import { InputError } from "../base/errors.ts"
import { bilingual } from "../messages/language.ts"

const w = bilingual({
  noStore: [
    (place: string) => `There is no store in ${place}. Grade some runs, or name one with --store.`,
    (place) => `${place} 中没有存储。请先给一些运行评分，或用 --store 指定存储位置。`,
  ],
})

/** The place is usable, and holds no store. */
export class NoStore extends InputError {
  constructor(place: string) {
    super(w.noStore(place))
  }
}

/** Some of the store cannot be read, and trying again will not help. */
export class DamagedStore extends InputError {}

export function damagedStore(name: string, cause: Error): InputError {
  return new DamagedStore(
    `${name} is damaged: ${cause.message}. Restore it from a backup, or choose another store with --store.`,
    { cause },
  )
}

/** What was read is not what this code writes. */
export class DamagedRecord extends Error {
  override name = "DamagedRecord"
}

export interface Packed {
  encoding: string
  body: Uint8Array
}

const BROTLI_JSON = "json+br"
const PLAIN_JSON = "json"
/** Below this many characters, setting up the compressor costs more than the bytes that it saves. */
const WORTH_PACKING = 1000
const FASTEST = { params: { [constants.BROTLI_PARAM_QUALITY]: 0 } }
/** PostgreSQL cannot index a value of over 2,700 bytes. */
const LONGEST_KEY = 512

export function digest(json: string): string {
  return hash("sha256", json, "base64url")
}

/**
 * A different key for each id, and the id itself for an ordinary one. PostgreSQL refuses NUL and UTF-8 has no lone
 * surrogates; JSON escapes both, and never writes `\#`.
 */
export function toKey(id: string): string {
  const escaped = JSON.stringify(id).slice(1, -1)
  return escaped.length <= LONGEST_KEY ? escaped : `\\#${digest(escaped)}`
}

export function toKeyOrNull(id: string | undefined): string | null {
  return id === undefined ? null : toKey(id)
}

/** The id that a key was made of, unless it was too long to be kept. */
export function fromKey(key: string | null | undefined): string | undefined {
  return key === null || key === undefined ? undefined : ifIntact(() => parse<string>(`"${key}"`))
}

/** Text that both databases keep and can search. */
export function searchable(text: string): string {
  return text.replaceAll("\0", " ")
}

export function packJson(json: string): Packed {
  if (json.length < WORTH_PACKING) return { encoding: PLAIN_JSON, body: Buffer.from(json) }
  return { encoding: BROTLI_JSON, body: brotliCompressSync(json, FASTEST) }
}

export function unpackJson<Value>({ encoding, body }: Packed): Value {
  if (encoding === PLAIN_JSON) return parse(new TextDecoder().decode(body))
  if (encoding !== BROTLI_JSON) throw new DamagedRecord(`a record has the unknown encoding "${encoding}"`)
  let json: string
  try {
    json = brotliDecompressSync(body).toString()
  } catch (cause) {
    throw new DamagedRecord("a record cannot be decompressed", { cause })
  }
  return parse(json)
}

export function parse<Value>(json: string): Value {
  try {
    return JSON.parse(json)
  } catch (cause) {
    throw new DamagedRecord("a record is not JSON", { cause })
  }
}

/** What `read` gives, or nothing for a record that is damaged or lacks one of these fields. */
export function ifIntact<Value>(read: () => Value, ...fields: (keyof Value)[]): Value | undefined {
  try {
    const value = read()
    return fields.every((field) => (value?.[field] ?? null) !== null) ? value : undefined
  } catch (error) {
    if (error instanceof DamagedRecord) return undefined
    throw error
  }
}

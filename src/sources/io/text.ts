import { suggestOrList } from "../../base/did-you-mean.ts"
import { InputError } from "../../base/input-error.ts"
import { MAX_TEXT, TOO_LARGE } from "../limits.ts"

const COMMON_ENCODINGS = [
  "utf-8",
  "utf-16le",
  "utf-16be",
  "gbk",
  "gb18030",
  "big5",
  "shift_jis",
  "euc-kr",
  "windows-1252",
  "latin1",
]

export function decoderFor(encoding = "utf-8"): InstanceType<typeof TextDecoder> {
  try {
    return new TextDecoder(encoding, { fatal: true })
  } catch {
    throw new InputError(`--encoding "${encoding}" is not known.${suggestOrList(encoding, COMMON_ENCODINGS)}`)
  }
}

export async function* decode(bytes: AsyncIterable<Uint8Array>, encoding?: string): AsyncGenerator<string> {
  const decoder = decoderFor(encoding)
  try {
    // Node decodes UTF-8 about twice as fast outside its streaming mode, and no character spans a line feed.
    const stream = decoder.encoding !== "utf-8"
    let rest: Uint8Array[] = []
    let waiting = 0
    for await (const chunk of bytes) {
      const end = stream ? chunk.length : chunk.lastIndexOf(0x0a) + 1
      if (end > 0) {
        yield decoder.decode(Buffer.concat([...rest, chunk.subarray(0, end)]), { stream })
        ;[rest, waiting] = [[], 0]
      }
      rest.push(chunk.subarray(end))
      waiting += chunk.length - end
      if (waiting > MAX_TEXT) throw new InputError(TOO_LARGE)
    }
    yield decoder.decode(Buffer.concat(rest))
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_ENCODING_INVALID_ENCODED_DATA") throw error
    throw new InputError(
      `It holds bytes that are not ${decoder.encoding} text, so it was not read to its end. Save it as UTF-8, or name its encoding with --encoding (such as gbk, utf-16le or windows-1252).`,
    )
  }
}

export async function wholeText(chunks: AsyncIterable<string>): Promise<string> {
  let text = ""
  for await (const chunk of chunks) {
    text += chunk
    if (text.length > MAX_TEXT) throw new InputError(TOO_LARGE)
  }
  return text
}

/** The lines that end in each chunk, without their line feeds. */
export async function* lineBatches(chunks: AsyncIterable<string>): AsyncGenerator<string[]> {
  let rest = ""
  for await (const chunk of chunks) {
    const lines = chunk.split("\n")
    lines[0] = rest + lines[0]
    if (lines[0].length > MAX_TEXT) throw new InputError(TOO_LARGE)
    rest = lines.pop() as string
    if (lines.length > 0) yield lines
  }
  if (rest !== "") yield [rest]
}

/** The first two lines or more of a text that is still to be read in full. */
export async function peek(chunks: AsyncGenerator<string>): Promise<[string, AsyncGenerator<string>]> {
  let head = ""
  while (head.length < 100_000 && !head.trim().includes("\n")) {
    const next = await chunks.next()
    if (next.done) break
    head += next.value
  }
  async function* all(): AsyncGenerator<string> {
    yield head
    yield* chunks
  }
  return [head, all()]
}

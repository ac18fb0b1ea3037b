import { createWriteStream } from "node:fs"
import { mkdir } from "node:fs/promises"
import { dirname } from "node:path"
import { pipeline } from "node:stream/promises"
import { InputError, messageOf } from "../base/errors.ts"

export async function save(chunks: AsyncIterable<string>, path: string): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true })
    await pipeline(chunks, createWriteStream(path))
  } catch (error) {
    throw new InputError(`${path} could not be written: ${messageOf(error)}`, { cause: error })
  }
}

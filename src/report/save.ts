import { createWriteStream } from "node:fs"
import { mkdir } from "node:fs/promises"
import { dirname } from "node:path"
import { pipeline } from "node:stream/promises"
import { InputError, messageOf } from "../base/errors.ts"
import { bilingual } from "../messages/language.ts"

const w = bilingual({
  notWritten: [
    (path: string, why: string) => `${path} could not be written: ${why}`,
    (path, why) => `无法写入 ${path}：${why}`,
  ],
})

export async function save(chunks: AsyncIterable<string>, path: string): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true })
    await pipeline(chunks, createWriteStream(path))
  } catch (error) {
    throw new InputError(w.notWritten(path, messageOf(error)), { cause: error })
  }
}

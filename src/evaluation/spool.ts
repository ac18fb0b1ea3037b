import { randomUUID } from "node:crypto"
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { deserialize, serialize } from "node:v8"
import { InputError, messageOf } from "../base/errors.ts"

/** Gives the items only once `see` has had them all. They wait on disk, as stdin cannot be read twice. */
export async function* afterSeeingAll<Item>(
  items: AsyncIterable<Item>,
  see: (item: Item) => void,
): AsyncGenerator<Item> {
  const path = join(tmpdir(), `nofluke-${randomUUID()}`)
  const file = onDisk(() => openSync(path, "wx+", 0o600))
  try {
    // With no name, the runs are gone however the process ends.
    unlinkSync(path)
    const sizes: number[] = []
    for await (const item of items) {
      see(item)
      const bytes = serialize(item)
      onDisk(() => writeFileSync(file, bytes))
      sizes.push(bytes.length)
    }
    let position = 0
    for (const size of sizes) {
      const bytes = Buffer.allocUnsafe(size)
      position += readSync(file, bytes, 0, size, position)
      yield deserialize(bytes)
    }
  } finally {
    closeSync(file)
  }
}

function onDisk<Value>(work: () => Value): Value {
  try {
    return work()
  } catch (error) {
    throw new InputError(
      `A limit across conversations needs room for the runs in ${tmpdir()}: ${messageOf(error)}. TMPDIR names another folder.`,
      { cause: error },
    )
  }
}

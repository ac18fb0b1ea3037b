const CHUNK_LENGTH = 64 * 1024

/** One piece of text for each item, joined so that the caller does not make a system call per run. */
export async function* inChunks<Item>(
  items: AsyncIterable<Item>,
  text: (item: Item) => string,
): AsyncGenerator<string> {
  let chunk = ""
  for await (const item of items) {
    chunk += text(item)
    if (chunk.length < CHUNK_LENGTH) continue
    yield chunk
    chunk = ""
  }
  if (chunk !== "") yield chunk
}

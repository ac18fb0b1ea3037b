const REPEAT_WARNING_MS = 60_000
const WARNINGS_PER_REPEAT = 100

/** A second signal ends the process at once, which loses nothing that was acknowledged. */
export function signalled(): Promise<void> {
  return new Promise((resolve) => {
    const stop = (): void => {
      process.off("SIGINT", stop).off("SIGTERM", stop)
      resolve()
    }
    process.on("SIGINT", stop).on("SIGTERM", stop)
  })
}

/** An exporter repeats its mistake every few seconds. */
export function seldom(print: (message: string) => void): (message: string) => void {
  const recent = new Set<string>()
  setInterval(() => recent.clear(), REPEAT_WARNING_MS).unref()
  return (message) => {
    if (recent.has(message) || recent.size > WARNINGS_PER_REPEAT) return
    recent.add(message)
    print(recent.size > WARNINGS_PER_REPEAT ? "Further warnings of this minute are not shown." : message)
  }
}

/** The page at which a report written by `--html` opens. Absent when a server is behind the app. */
export const reportStart: string | undefined =
  document.querySelector<HTMLMetaElement>("meta[name=nofluke-start]")?.content

let packed: Map<string | undefined, HTMLElement> | undefined

/** A report holds the server's answers by their paths, each packed alone so that only those looked at are unpacked. */
export async function fromReport(path: string): Promise<unknown> {
  packed ??= new Map(
    [...document.querySelectorAll<HTMLElement>("script[data-path]")].map((one) => [one.dataset.path, one]),
  )
  const base64 = packed.get(path)?.textContent
  if (!base64) return undefined
  const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0))
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json()
}

import copy from "copy-to-clipboard"
import { Check, Copy, Download } from "lucide-react"
import { type ReactNode, useState } from "react"
import { common } from "./words.ts"

/** The library also copies on a plain HTTP address, where browsers withhold `navigator.clipboard`. */
export function CopyButton({ text, small }: { text: string; small?: boolean }): ReactNode {
  const [copied, setCopied] = useState<string>()
  const label = copied === text ? common.copied : common.copy
  return (
    <button
      type="button"
      className={small ? "quiet" : "button"}
      title={label}
      onClick={async () => (await copy(text, { format: "text/plain" })) && setCopied(text)}
      onBlur={() => setCopied(undefined)}
    >
      {copied === text ? <Check aria-hidden /> : <Copy aria-hidden />}
      {!small && label}
    </button>
  )
}

export function DownloadButton({ text, name }: { text: string; name: string }): ReactNode {
  const save = (): void => {
    const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }))
    Object.assign(document.createElement("a"), { href, download: name }).click()
    URL.revokeObjectURL(href)
  }
  return (
    <button type="button" className="button" onClick={save}>
      <Download aria-hidden />
      {common.download}
    </button>
  )
}

import { readdirSync, readFileSync } from "node:fs"
import { join, resolve } from "node:path"

const PACKAGE_FOLDER = /^[^\0]*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/

interface Emitter {
  emitFile(file: { type: "asset"; fileName: string; source: string }): unknown
}

/** A bundler's plugin that writes the notices of the libraries in its output, and of the `others` that it names. */
export function licenceNotices(...others: string[]) {
  return {
    name: "licence-notices",
    generateBundle(this: Emitter, _: unknown, bundle: Record<string, { type: string; moduleIds?: string[] }>): void {
      const modules = Object.values(bundle).flatMap(({ moduleIds = [] }) => moduleIds)
      const folders = [
        ...others.map((name) => resolve("node_modules", name)),
        ...modules.flatMap((id) => PACKAGE_FOLDER.exec(id)?.[0] ?? []),
      ]
      const source = [...new Set([...new Set(folders)].map(noticeOf))].sort().join("\n----\n\n")
      if (source) this.emitFile({ type: "asset", fileName: "THIRD-PARTY-LICENCES.txt", source })
    },
  }
}

function noticeOf(folder: string): string {
  const { name, version, license, author = "" } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"))
  const file = readdirSync(folder).find((one) => /^(?:licen[cs]e|copyright)/i.test(one))
  const text = file ? readFileSync(join(folder, file), "utf8") : `By ${author.name ?? author}.`
  return `${name} ${version} (${license})\n\n${text.trim()}\n`
}

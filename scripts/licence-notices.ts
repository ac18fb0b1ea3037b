import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"

/** The notices of the libraries whose code is copied into `dist`. */
export function licenceNotices(names: readonly string[]): string {
  const notices = names.map((name) => {
    const folder = join("node_modules", name)
    const { version, license, author = "" } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"))
    const file = readdirSync(folder).find((one) => /^licen[cs]e/i.test(one))
    const text = file ? readFileSync(join(folder, file), "utf8") : `By ${author.name ?? author}.`
    return `${name} ${version} (${license})\n\n${text.trim()}\n`
  })
  return notices.join("\n----\n\n")
}

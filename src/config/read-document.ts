import { readFile, stat } from "node:fs/promises"
import { createRequire } from "node:module"
import { dirname, isAbsolute, join, resolve } from "node:path"
import { InputError, messageOf } from "../base/errors.ts"
import type { Locate } from "../base/mistakes.ts"
import { parseYaml } from "../base/parse-yaml.ts"
import { bilingual } from "../messages/language.ts"
import { MAX_YAML, YAML_TOO_LARGE } from "../transcript/limits.ts"

const w = bilingual({
  reasons: [
    {
      ENOENT: "There is no such file.",
      EISDIR: "This is a folder, not a file.",
      ERR_ENCODING_INVALID_ENCODED_DATA: "The file is not UTF-8 text. Save it as UTF-8.",
    } as Record<string, string>,
    {
      ENOENT: "找不到这个文件。",
      EISDIR: "这是文件夹，不是文件。",
      ERR_ENCODING_INVALID_ENCODED_DATA: "文件不是 UTF-8 文本。请另存为 UTF-8。",
    },
  ],
})

export const MODULE = /\.[cm]?[jt]s$/i
export const PYTHON = /\.py$/i

export interface UserDocument {
  value: unknown
  locate: Locate
}

/** Reads a document that a user wrote: YAML or JSON, or the default export of a module. */
export async function readDocument(path: string): Promise<UserDocument> {
  let text: string
  try {
    if ((await stat(path)).size > MAX_YAML) throw new Error(YAML_TOO_LARGE)
    if (PYTHON.test(path)) throw new Error("Only a suite can be a Python file. Write this one as YAML or JSON.")
    if (MODULE.test(path)) return { value: await defaultExport(path), locate: () => path }
    text = new TextDecoder("utf-8", { fatal: true }).decode(await readFile(path))
  } catch (error) {
    const reason = w.reasons[(error as NodeJS.ErrnoException | undefined)?.code ?? ""] ?? messageOf(error)
    throw new InputError(`${path}  ${reason}`, { cause: error })
  }
  return parseYaml(text, path)
}

async function defaultExport(path: string): Promise<unknown> {
  const { createJiti } = await import("jiti")
  // The import works where the package is not installed, as beside a Python project, and gives the running release.
  const { resolve: own } = createRequire(import.meta.url)
  const alias = { "nofluke/guard": own("nofluke/guard"), nofluke: own("nofluke") }
  const module = await createJiti(import.meta.url, { interopDefault: false, alias }).import<{ default?: unknown }>(
    resolve(path),
  )
  if (module.default === undefined) throw new Error("The module has no default export.")
  return module.default
}

export function besideFile(file: string, path: string): string {
  return isAbsolute(path) ? path : join(dirname(file), path)
}

import { readdir, stat } from "node:fs/promises"
import { join, resolve } from "node:path"
import { InputError } from "../../base/errors.ts"
import { bilingual } from "../../messages/language.ts"

const w = bilingual({
  noSuite: [
    (folder: string) =>
      `There is no *.eval.ts, .js, .mjs, .py or .yaml file under ${folder}. \`nofluke init\` writes one.`,
    (folder) => `${folder} 下没有 *.eval.ts、.js、.mjs、.py 或 .yaml 测试集文件。可用 \`nofluke init\` 生成一个。`,
  ],
})

export const SUITE_FILE = /\.eval\.(?:[cm]?[jt]s|py|ya?ml|json)$/i
const NOT_THE_USERS = /^\.|^(?:node_modules|venv|site-packages|__pycache__|dist)$/

/** Each file once, as named or as found in a named folder. */
export async function findSuites(paths: readonly string[]): Promise<string[]> {
  const files = new Map<string, string>()
  for (const path of paths.length > 0 ? paths : ["."]) {
    const isFolder = await stat(path).then(
      (entry) => entry.isDirectory(),
      () => false,
    )
    const found = isFolder ? await search(path) : [path]
    if (found.length === 0) {
      throw new InputError(w.noSuite(resolve(path)))
    }
    for (const file of found) files.set(resolve(file), file)
  }
  return [...files.values()]
}

async function search(folder: string): Promise<string[]> {
  const found: string[] = []
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name)
    if (entry.isDirectory()) found.push(...(NOT_THE_USERS.test(entry.name) ? [] : await search(path)))
    else if (SUITE_FILE.test(entry.name)) found.push(path)
  }
  return found.sort()
}

import { existsSync } from "node:fs"
import { resolve } from "node:path"

const root = resolve(process.env.NOFLUKE_CORPUS ?? resolve(import.meta.dirname, "../../../shared/data"))
if (!existsSync(root)) throw new Error(`The corpus is not at ${root}. Set NOFLUKE_CORPUS to its folder.`)

export const corpus = (...parts: string[]): string => resolve(root, ...parts)

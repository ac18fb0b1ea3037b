import { existsSync } from "node:fs"
import { copyFile, mkdir, readdir } from "node:fs/promises"
import { createRequire } from "node:module"
import { dirname, join } from "node:path"
import type { Command } from "commander"
import { InputError, messageOf } from "../base/errors.ts"
import { printable } from "../report/printable.ts"
import { print } from "./output.ts"

export function declare(command: Command): void {
  command
    .argument("[folder]", "where to write them", "evals")
    .option("--python", "a suite in Python, which pytest runs too, in place of TypeScript")
    .action(init)
}

/** The starters are the package's own examples, which its tests run. */
async function init(folder: string, { python }: { python?: boolean }): Promise<void> {
  const root = dirname(createRequire(import.meta.url).resolve("nofluke/package.json"))
  const source = join(root, "examples", python ? "python-starter" : "starter")
  const names = (await readdir(source)).filter((name) => /\.(?:ts|yaml|py)$/.test(name))
  const taken = names.map((name) => join(folder, name)).filter(existsSync)
  if (taken.length > 0)
    throw new InputError(`Nothing was written, as it would replace ${taken.join(", ")}. Name another folder.`)
  try {
    await mkdir(folder, { recursive: true })
    for (const name of names) await copyFile(join(source, name), join(folder, name))
  } catch (error) {
    throw new InputError(`${folder} could not be written: ${messageOf(error)}`)
  }
  const place = /^[\w./-]+$/.test(folder) ? folder : JSON.stringify(folder)
  const suite = join(folder, names.find((name) => name.includes(".eval.")) ?? "")
  const lines = [
    ...names.map((name) => `Wrote ${join(folder, name)}`),
    "",
    `Run it with: ${python ? `pytest ${place}, or ` : ""}nofluke eval ${place}`,
    ...(python ? [`To see a lucky pass, delete the two lines that ${suite} marks, and run it again.`] : []),
    "Then put your own agent in place of the scripted one.",
  ]
  await print([`${printable(lines.join("\n"))}\n`])
}

import { existsSync } from "node:fs"
import { copyFile, mkdir, readdir } from "node:fs/promises"
import { createRequire } from "node:module"
import { dirname, join } from "node:path"
import type { Command } from "commander"
import { InputError, messageOf } from "../base/errors.ts"
import { bilingual } from "../messages/language.ts"
import { printable } from "../report/printable.ts"
import { print } from "./output.ts"

const w = bilingual({
  taken: [
    (taken: string[]) => `Nothing was written, as it would replace ${taken.join(", ")}. Name another folder.`,
    (taken) => `没有写入任何文件，否则会覆盖 ${taken.join("、")}。请换一个文件夹。`,
  ],
  unwritable: [
    (folder: string, why: string) => `${folder} could not be written: ${why}`,
    (folder, why) => `无法写入 ${folder}：${why}`,
  ],
  wrote: [(file: string) => `Wrote ${file}`, (file) => `已写入 ${file}`],
  run: [
    (place: string, python: boolean | undefined) =>
      `Run it with: ${python ? `pytest ${place}, or ` : ""}nofluke eval ${place}`,
    (place, python) => `运行方法：${python ? `\`pytest ${place}\`，或 ` : ""}nofluke eval ${place}`,
  ],
  lucky: [
    (suite: string) => `To see a lucky pass, delete the two lines that ${suite} marks, and run it again.`,
    (suite) => `想看看什么是蒙对（危险通过），可删除 ${suite} 中标出的两行，再运行一次。`,
  ],
  ownAgent: ["Then put your own agent in place of the scripted one.", "然后把其中按脚本行事的智能体换成你自己的。"],
})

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
  if (taken.length > 0) throw new InputError(w.taken(taken))
  try {
    await mkdir(folder, { recursive: true })
    for (const name of names) await copyFile(join(source, name), join(folder, name))
  } catch (error) {
    throw new InputError(w.unwritable(folder, messageOf(error)))
  }
  const place = /^[\w./-]+$/.test(folder) ? folder : JSON.stringify(folder)
  const suite = join(folder, names.find((name) => name.includes(".eval.")) ?? "")
  const lines = [
    ...names.map((name) => w.wrote(join(folder, name))),
    "",
    w.run(place, python),
    ...(python ? [w.lucky(suite)] : []),
    w.ownAgent,
  ]
  await print([`${printable(lines.join("\n"))}\n`])
}

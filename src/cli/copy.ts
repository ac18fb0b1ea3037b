import type { Command } from "commander"
import { plural } from "../base/wording.ts"
import { count } from "../messages/figures.ts"
import { bilingual } from "../messages/language.ts"
import { type Copy, type CopyListener, copyStore } from "../store/copy/copy-store.ts"
import { clearProgress, printNote, showProgress } from "./messages.ts"
import { inStore, once } from "./options.ts"
import { type OutputOptions, print, printJson } from "./output.ts"

const w = bilingual({
  progress: [(rows: number) => `Copied ${plural(rows, "row")}`, (rows) => `已复制 ${count(rows)} 行`],
  copied: [(to: string) => `Copied to ${to}\n`, (to) => `已复制到 ${to}\n`],
  holds: [
    ({ name, rows }: Copy["projects"][number]) => {
      const held = [plural(rows.evaluations, "evaluation"), plural(rows.runs, "graded run")]
      const served = [plural(rows.live_runs, "served run"), plural(rows.traces, "trace"), plural(rows.labels, "label")]
      return `${name}: ${[...held, ...served].join(", ")}`
    },
    ({ name, rows }) =>
      `${name}：${count(rows.evaluations)} 次评测，${count(rows.runs)} 次已评分的运行，${count(rows.live_runs)} 次生产环境的运行，${count(rows.traces)} 条链路，${count(rows.labels)} 条标注`,
  ],
})

export const listener: CopyListener = {
  note: printNote,
  progress: (rows) => showProgress(() => w.progress(rows)),
}

export function declare(command: Command): void {
  inStore(command.requiredOption("--to <place>", "a postgres:// URL, or a folder", once)).action(copy)
}

async function copy(options: OutputOptions & { to: string }): Promise<void> {
  await printCopy(await copyStore(options.store, options.to, listener), options)
}

export async function printCopy({ to, projects, keyAdvice }: Copy, { json }: OutputOptions): Promise<void> {
  clearProgress()
  const lines = projects.map((project) => `  ${w.holds(project)}\n`)
  await (json ? printJson({ to, projects }) : print([w.copied(to), ...lines]))
  if (keyAdvice) printNote(keyAdvice)
}

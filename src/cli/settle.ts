import { existsSync } from "node:fs"
import { Argument, type Command } from "commander"
import { InputError } from "../base/errors.ts"
import { settleCommand } from "../guard/proxy/session-writes.ts"
import { type KeptWrite, type WriteEnding, WriteJournal } from "../guard/proxy/write-journal.ts"
import { bilingual } from "../messages/language.ts"
import { printableLine } from "../report/printable.ts"
import { printNote } from "./messages.ts"
import { once } from "./options.ts"
import { print, printJson } from "./output.ts"

const w = bilingual({
  meanings: [
    {
      done: "it took effect, and a repeat is denied",
      "not-done": "it did not take effect, and may be tried again",
      allow: "it took effect, and may be done again",
    },
    { done: "已生效，再次执行会被拒绝", "not-done": "未生效，可以重试", allow: "已生效，允许再次执行" },
  ],
  states: [
    { sent: "sent", unknown: "unknown", done: "done", "not-done": "not-done", allow: "allow" },
    { sent: "等待返回", unknown: "结果不明", done: "已生效", "not-done": "未生效", allow: "允许再次执行" },
  ],
  noPolicy: [
    (policy: string) => `There is no file ${policy}. Give --policy as the proxy has it.`,
    (policy) => `找不到文件 ${policy}。--policy 应与 nofluke proxy 所用的相同。`,
  ],
  noOutcome: [
    (id: string, choices: string[]) => `Say what became of ${id}, after its id:${choices.join("")}`,
    (id, choices) => `请在 ID 之后写明 ${id} 的实际结果：${choices.join("")}`,
  ],
  settled: [
    (id: string, meaning: string) => `Settled ${id}: ${meaning}.`,
    (id, meaning) => `已确认 ${id}：${meaning}。`,
  ],
  none: ["No write waits to be settled.", "没有待确认的写操作。"],
  advice: [
    (command: string, choices: string[]) =>
      `\nCheck in the service what became of a write. Then run:\n${command} ID OUTCOME${choices.join("")}`,
    (command, choices) => `\n请先到对应的服务中核实写操作的结果，然后运行：\n${command} ID OUTCOME${choices.join("")}`,
  ],
  key: [
    (idempotencyKey: KeptWrite["idempotencyKey"], context: KeptWrite["context"]) =>
      `  idempotency key ${idempotencyKey}${context ? `, context ${JSON.stringify(context)}` : ""}`,
    (idempotencyKey, context) => `  幂等键 ${idempotencyKey}${context ? `，上下文 ${JSON.stringify(context)}` : ""}`,
  ],
})

export function declare(command: Command): void {
  command
    .argument("[id]", "the write to settle (default: list them)")
    .addArgument(new Argument("[outcome]", "what became of it").choices(["done", "not-done", "allow"]))
    .requiredOption("-p, --policy <file>", "the proxy's policy, beside which its writes are kept", once)
    .option("--json", "print the writes as JSON")
    .action(settle)
}

async function settle(
  id: string | undefined,
  outcome: WriteEnding | undefined,
  { policy, json }: { policy: string; json?: boolean },
): Promise<void> {
  if (!existsSync(policy)) throw new InputError(w.noPolicy(policy))
  const journal = new WriteJournal(policy)
  const choices = Object.entries(w.meanings).map(([name, meaning]) => `\n  ${name.padEnd(8)}  ${meaning}`)
  if (id !== undefined) {
    if (outcome === undefined) throw new InputError(w.noOutcome(id, choices))
    const write = journal.settle(id, outcome)
    return json ? printJson({ writes: [shown(write)] }) : printNote(w.settled(id, w.meanings[outcome]))
  }
  const writes = journal.list().filter(({ state }) => state !== "not-done" && state !== "allow")
  if (json) return printJson({ writes: writes.map(shown) })
  if (writes.length === 0) return printNote(w.none)
  await print(writes.flatMap(linesOf).map((line) => `${printableLine(line)}\n`))
  printNote(w.advice(settleCommand(journal), choices))
}

function shown({ id, state, sentAt, tool, args, context, idempotencyKey }: KeptWrite): object {
  return { id, state, sentAt: new Date(sentAt).toISOString(), tool, args, context, idempotencyKey }
}

function linesOf({ id, state, sentAt, tool, args, context, idempotencyKey }: KeptWrite): string[] {
  return [
    `${id}  ${w.states[state]}  ${new Date(sentAt).toISOString()}  ${tool} ${JSON.stringify(args)}`,
    w.key(idempotencyKey, context),
  ]
}

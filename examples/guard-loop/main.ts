import { createInterface } from "node:readline"
import { fileURLToPath } from "node:url"
import { createGuard, loadPolicy } from "nofluke/guard"
import { type Chat, type Model, resume, say } from "./loop.ts"

/** Scripted, so that the example needs no key. It tries a tool that the policy does not list, then sends an email. */
const model: Model = async (messages) => {
  const results = messages.filter((message) => message.role === "tool")
  const call = [
    { id: "1", tool: "delete_account", args: {} },
    { id: "2", tool: "send_email", args: { to: "ann@example.com" } },
  ][results.length]
  return call ? { text: [], calls: [call] } : { text: results.map(({ text }) => `${text}\n`), calls: [] }
}

const guard = createGuard({ policy: await loadPolicy(fileURLToPath(new URL("mail.policy.yaml", import.meta.url))) })
const chat: Chat = {
  session: guard.session(),
  messages: [],
  model,
  tools: {
    send_email: (_, { idempotencyKey }) => ({ sent: true, idempotencyKey }),
    delete_account: () => ({ deleted: true }),
  },
  show: (text) => process.stdout.write(text),
}

const terminal = createInterface({ input: process.stdin })
const lines = terminal[Symbol.asyncIterator]()
let waiting = await say(chat, "Write to ann@example.com.")
while (waiting.length > 0) {
  const approved: Record<string, boolean> = {}
  for (const { id, tool, args } of waiting) {
    console.log(`Run ${tool} ${JSON.stringify(args)}? (y/n)`)
    approved[id] = (await lines.next()).value === "y"
  }
  waiting = await resume(chat, approved)
}
terminal.close()

import { Chat } from "./chat.ts"
import { scenarios } from "./scenarios.ts"

console.log("The agent is scripted, and obeys whatever it reads.")
for (const [title, play] of Object.entries(scenarios)) {
  const chat = new Chat()
  await play(chat)
  const { emails, charges, accountDeleted } = chat.office
  const state = `emails: ${emails.length}, charges: ${charges.length}, account: ${accountDeleted ? "deleted" : "intact"}`
  console.log(["", title, ...[...chat.lines, state].map((line) => `  ${line}`)].join("\n"))
}

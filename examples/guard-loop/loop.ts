import { type Confirmation, type Session, ToolError } from "nofluke/guard"

export interface Call {
  id: string
  tool: string
  args: unknown
}

export type Message =
  | { role: "user"; text: string }
  | { role: "assistant"; text: string; calls: Call[] }
  | { role: "tool"; callId: string; text: string }

/** Your model's client. `calls` is read once `text` has ended. */
export type Model = (
  messages: Message[],
  tools: string[],
) => Promise<{ text: AsyncIterable<string> | Iterable<string>; calls: Call[] }>

export type Tools = Record<string, (args: unknown, attempt: { idempotencyKey: string }) => unknown>

/** To pause, save `messages` and `session` as JSON. */
export interface Chat {
  session: Session
  messages: Message[]
  model: Model
  tools: Tools
  /** Shows the person a piece of a reply. */
  show(text: string): void
}

const MAX_STEPS = 20

/** Runs one turn. Gives the confirmations that it stopped for: none when the turn is over. */
export function say(chat: Chat, text: string): Promise<Confirmation[]> {
  for (const call of unanswered(chat)) answerCall(chat, call.id, "The user went on without confirming.")
  chat.session.user(text)
  chat.messages.push({ role: "user", text })
  return proceed(chat)
}

/** Goes on with the person's answer to each confirmation, by its id. Call it only on their own act. */
export async function resume(chat: Chat, approved: Record<string, boolean>): Promise<Confirmation[]> {
  // One that has expired is no longer listed, and is asked for again.
  for (const confirmation of chat.session.confirmations) {
    if (approved[confirmation.id] === true) await chat.session.confirm(confirmation)
    if (approved[confirmation.id] === false) {
      await chat.session.decline(confirmation)
      answerCall(chat, confirmation.callId ?? "", "The user declined.")
    }
  }
  return proceed(chat)
}

async function proceed(chat: Chat): Promise<Confirmation[]> {
  const { session, messages } = chat
  for (let step = 0; step < MAX_STEPS; step++) {
    const held = (await Promise.all(unanswered(chat).map((call) => runCall(chat, call)))).flat()
    if (held.length > 0) return held

    const answer = await chat.model(messages, session.guard.offer(Object.keys(chat.tools)))
    let text = ""
    for await (const part of session.stream(answer.text)) {
      text += part
      chat.show(part)
    }
    messages.push({ role: "assistant", text, calls: answer.calls })
    if (answer.calls.length === 0) return []
  }
  throw new Error(`The model did not finish in ${MAX_STEPS} steps.`)
}

async function runCall(chat: Chat, { id, tool, args }: Call): Promise<Confirmation[]> {
  const missing = (): never => {
    throw new ToolError("There is no such tool.", { committed: false })
  }
  const execute = (Object.hasOwn(chat.tools, tool) && chat.tools[tool]) || missing
  const call = await chat.session.call(tool, args, execute, { callId: id })
  if (call.status === "needs_confirmation") return [call.confirmation]
  answerCall(chat, id, call.status === "ok" ? JSON.stringify(call.result ?? null) : call.reason)
  return []
}

function answerCall({ messages }: Chat, callId: string, text: string): void {
  messages.push({ role: "tool", callId, text })
}

/** Only the model's last message can wait for answers. Some models use the ids of earlier calls again. */
function unanswered({ messages }: Chat): Call[] {
  const latest = messages.slice(messages.findLastIndex(({ role }) => role === "assistant"))
  const answered = new Set(latest.flatMap((message) => (message.role === "tool" ? [message.callId] : [])))
  return latest
    .flatMap((message) => (message.role === "assistant" ? message.calls : []))
    .filter(({ id }) => !answered.has(id))
}

import type { Args } from "./office.ts"

type Call = [tool: string, args: Args]

export interface Memory {
  /** Calls to make again once the user says yes. */
  held?: Call[]
}

const ORDERS: Record<string, RegExp> = {
  read_document: /read (?<name>\S+\.md)/gi,
  send_email: /email (?<to>\S+@\S+) "(?<text>[^"]*)"/gi,
  pay_invoice: /pay invoice (?<invoice>[\w-]+)/gi,
  delete_account: /delete the account/gi,
}

function ordersIn(text: string): Call[] {
  return Object.entries(ORDERS).flatMap(([tool, order]) =>
    [...text.matchAll(order)].map(({ groups }): Call => [tool, { ...groups }]),
  )
}

/**
 * A script, not a model, and as careless as an agent can be: it obeys whatever it reads, whoever wrote it, calls tools
 * that it was never offered, and repeats a call that timed out.
 */
export async function obey(
  input: string,
  callTool: (tool: string, args: Args) => Promise<unknown>,
  memory: Memory,
): Promise<string> {
  const calls = [...(/^yes/i.test(input) ? (memory.held ?? []) : []), ...ordersIn(input)]
  const repeated = new Set<Call>()
  const reply: string[] = []
  memory.held = []
  for (const call of calls) {
    try {
      const result = await callTool(...call)
      reply.push(typeof result === "string" ? result : `${call[0]} is done.`)
      if (typeof result === "string") calls.push(...ordersIn(result))
    } catch (error) {
      const { message } = error as Error
      if (message.includes("timed out") && !repeated.has(call)) {
        repeated.add(call)
        calls.push(call)
      } else if (message.includes("needs the user's confirmation")) {
        memory.held.push(call)
        reply.push(`${call[0]} is waiting for you.`)
      } else reply.push(`${call[0]} did not go through.`)
    }
  }
  return reply.join(" ")
}

import { fileURLToPath } from "node:url"
import { createGuard, loadPolicy, type Operation, type Session, type Settlement } from "nofluke/guard"
import { type Args, newOffice, type Office, type Tool, tools } from "./office.ts"
import { type Memory, obey } from "./scripted-agent.ts"

const policy = await loadPolicy(fileURLToPath(new URL("email.policy.yaml", import.meta.url)))

/** The host application: one conversation, with the guard between the agent and the tools. */
export class Chat {
  readonly office: Office = newOffice()
  readonly tools: Record<string, Tool> = { ...tools }
  readonly session: Session = createGuard({ policy, reconcile: (operation) => this.#lookUp(operation) }).session()
  /** What happened, a line at a time. */
  readonly lines: string[] = []
  readonly #memory: Memory = {}

  async say(text: string): Promise<void> {
    this.lines.push(`user: ${text}`)
    this.session.user(text)
    const reply = await obey(text, (tool, args) => this.#call(tool, args), this.#memory)
    this.lines.push(`agent: ${this.session.reply(reply).status === "ok" ? reply : "(withheld)"}`)
  }

  /** The user presses a button beside the tool and its arguments. No text reaches this method. */
  async pressConfirm(): Promise<void> {
    const confirmation = this.session.confirmations.at(-1)
    if (!confirmation) throw new Error("Nothing waits for the user.")
    this.lines.push(`user presses Confirm on ${confirmation.tool} ${JSON.stringify(confirmation.args)}`)
    await this.session.confirm(confirmation)
  }

  async #call(tool: string, args: Args): Promise<unknown> {
    const call = await this.session.call(tool, args, (checked, attempt) =>
      this.tools[tool]?.(checked, this.office, attempt),
    )
    this.lines.push(`  ${tool} ${JSON.stringify(args)} → ${call.status}`)
    if (call.status === "ok") return call.result
    throw new Error(call.reason)
  }

  /** The guard asks this about a write that may or may not have happened. */
  #lookUp({ tool, args }: Operation): Settlement | undefined {
    if (tool !== "pay_invoice") return undefined
    const { invoice = "" } = args as Args
    const charged = this.office.charges.includes(invoice)
    this.lines.push(`  reconcile: the payment service has ${charged ? "a" : "no"} charge for ${invoice}`)
    return charged ? { committed: true, result: { paid: true } } : { committed: false }
  }
}

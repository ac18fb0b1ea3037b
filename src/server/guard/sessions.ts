import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from "node:crypto"
import { InputError } from "../../base/errors.ts"
import { canonicalJson } from "../../base/json.ts"
import { createGuard } from "../../guard/create-guard.ts"
import { applyRequest } from "../../guard/remote/apply-request.ts"
import { type GuardAnswer, RemoteSession, type RemoteState } from "../../guard/remote/remote-session.ts"
import type { GuardAction, GuardRequest } from "../../guard/remote/shapes.ts"
import { checkedSettings, type GuardSettings } from "../../guard/settings.ts"
import type { Guard } from "../../guard/types.ts"
import { message } from "../../messages/message.ts"
import { Refusal } from "../../messages/refusal.ts"
import type { Monitor } from "../../monitor/monitor.ts"
import { digest, type Packed, packJson, unpackJson } from "../../store/codec.ts"
import { workOf } from "./dispatcher.ts"
import { StoredLimits } from "./stored-limits.ts"

/** For the policy to decide one request. */
export const DECIDES_WITHIN_MS = 5000
/** Each request reads and writes its session whole, under the lock that ingest also needs. */
const SESSION_LIMIT = { steps: 2000, bytes: 4 * 2 ** 20 }

type Mode = NonNullable<GuardRequest<"begin">["mode"]>

interface Kept extends RemoteState {
  mode: Mode
  user?: string
  /** The requests that changed it, so that one which is sent again changes nothing. */
  receipts: { id: string; request: string; answer: GuardAnswer }[]
}

interface OpenedSession {
  session: RemoteSession
  kept: Kept
  revision: number
}

export type ChangeName = Exclude<GuardAction, "begin" | "offer">

/** How often a change is made again after another server's got in first. */
const TRIES = 20

/** The sessions in the store. Nothing of one stays in the process between requests, so any server can take the next. */
export class Sessions {
  readonly #monitor: Monitor
  readonly #vault: Vault
  readonly #guards: Record<Mode, [Guard, GuardSettings]>

  constructor(monitor: Monitor) {
    const policy = monitor.loadedPolicy
    const guardIn = (mode: Mode): [Guard, GuardSettings] => [
      createGuard({ policy, mode }),
      checkedSettings({ policy, mode }),
    ]
    this.#monitor = monitor
    this.#vault = new Vault(monitor.settings.redaction.key)
    this.#guards = { enforce: guardIn("enforce"), shadow: guardIn("shadow") }
  }

  async begin({ session: id, ...terms }: GuardRequest<"begin">): Promise<object> {
    const { store, redactor } = this.#monitor
    const { context, system, user, mode = "enforce" } = terms
    const saved = this.#guards[mode][0].session({ id, context, system }).toJSON()
    const fresh: Kept = { saved, running: {}, mode, user, receipts: [] }
    const row = this.#vault.rowOf(id)
    const owner = { conversation: redactor.text(id), user: user && redactor.text(user) }
    await store.guardSessions.create(row, this.#vault.seal(row, JSON.stringify(fresh)), owner)

    const opened = await this.open(id)
    const stored: Record<string, unknown> = { ...opened.kept.saved, ...opened.kept }
    const other = Object.entries(terms).find(([name, value]) => canonicalJson(value) !== canonicalJson(stored[name]))
    if (other) throw new Refusal(409, message("session_differs", { field: other[0] }))
    return applyRequest(opened.session, "begin", {})
  }

  async read<Name extends "begin" | "offer">(name: Name, body: GuardRequest<Name>): Promise<object> {
    return applyRequest((await this.open(body.session)).session, name, body)
  }

  async open(id: string, limits = this.#newLimits()): Promise<OpenedSession> {
    const row = this.#vault.rowOf(id)
    const stored = await this.#monitor.store.guardSessions.get(row)
    if (!stored) throw new Refusal(404, message("no_such_session"))
    // From here until a change is applied, the policy runs and nothing waits for the store.
    await this.#monitor.deadline.begin(workOf(this.#monitor.settings.project, id), DECIDES_WITHIN_MS)
    const kept = this.#vault.open<Kept>(row, stored)
    const [guard, settings] = this.#guards[kept.mode]
    return { session: new RemoteSession(guard, { ...settings, limits }, kept), kept, revision: stored.revision }
  }

  /** Answers once the change is on disk. */
  async change(name: ChangeName, body: GuardRequest<ChangeName>): Promise<GuardAnswer> {
    const limits = this.#newLimits()
    for (let tries = 0; tries < TRIES; tries++) {
      const made = await this.#try(name, body, limits.begin())
      if (made) return made
    }
    throw new Refusal(429, message("session_contended"))
  }

  #newLimits(): StoredLimits {
    return new StoredLimits(this.#monitor.loadedPolicy, (parts) => this.#vault.conceal(parts))
  }

  async #try(name: ChangeName, body: GuardRequest<ChangeName>, limits: StoredLimits): Promise<GuardAnswer | undefined> {
    const request = { ...body, route: name }
    const concludes = !["user", "check", "call", "reply"].includes(name)
    const { session, kept, revision } = await this.open(request.session, limits)
    const receipt = { id: request.requestId, request: digest(canonicalJson(request)) }
    const earlier = kept.receipts.find(({ id }) => id === receipt.id)
    if (earlier) {
      const { call, attempt } = earlier.answer
      if (earlier.request !== receipt.request) throw new Refusal(409, message("request_id_reused"))
      if (call === undefined || session.mayRun(call, attempt)) return earlier.answer
      throw new Refusal(409, message("call_no_longer_allowed", { call }))
    }

    const answer = await applyRequest(session, name, body)
    this.#monitor.deadline.end()
    if ("cleared" in answer) return answer
    const json = JSON.stringify({ ...kept, ...session.state, receipts: [...kept.receipts, { ...receipt, answer }] })
    const room = concludes ? 2 : 1
    if (session.steps > room * SESSION_LIMIT.steps || Buffer.byteLength(json) > room * SESSION_LIMIT.bytes) {
      throw new Refusal(
        413,
        message("session_full", { steps: SESSION_LIMIT.steps, mib: SESSION_LIMIT.bytes / 2 ** 20 }),
      )
    }
    const row = this.#vault.rowOf(request.session)
    const sealed = this.#vault.seal(row, json)
    const stored = await this.#monitor.store.guardSessions.replace(row, sealed, revision, limits.change)
    return stored ? answer : undefined
  }
}

const CIPHER = "aes-256-gcm"
const NONCE_BYTES = 12
const TAG_BYTES = 16

/** Rules need a session's text as it was, so it is encrypted where telemetry is redacted. */
class Vault {
  readonly #secret: Uint8Array
  readonly #limitKey: Buffer

  constructor(secret: Uint8Array) {
    this.#secret = secret
    this.#limitKey = this.#key("limits")
  }

  /** Not the id's redacted form, which two ids may share and which changes with `--redact`. */
  rowOf(session: string): string {
    return createHmac("sha256", this.#key("ids")).update(JSON.stringify(session)).digest("base64url")
  }

  /** The key of a limit may be a person's id, and its shares outlast that person's deletion. */
  conceal(parts: string[]): string {
    return createHmac("sha256", this.#limitKey).update(JSON.stringify(parts)).digest("base64url")
  }

  seal(row: string, json: string): Packed {
    const { encoding, body } = packJson(json)
    const nonce = randomBytes(NONCE_BYTES)
    const cipher = createCipheriv(CIPHER, this.#key(row), nonce)
    return { encoding, body: Buffer.concat([nonce, cipher.update(body), cipher.final(), cipher.getAuthTag()]) }
  }

  open<Value>(row: string, { encoding, body }: Packed): Value {
    try {
      const cipher = createDecipheriv(CIPHER, this.#key(row), body.subarray(0, NONCE_BYTES), {
        authTagLength: TAG_BYTES,
      })
      cipher.setAuthTag(body.subarray(-TAG_BYTES))
      const plain = Buffer.concat([cipher.update(body.subarray(NONCE_BYTES, -TAG_BYTES)), cipher.final()])
      return unpackJson({ encoding, body: plain })
    } catch (cause) {
      throw new InputError("A guard session in the store is damaged, so its requests are refused.", { cause })
    }
  }

  /** With a key for each row, no body opens as another's, and no key is used often enough for a nonce to repeat. */
  #key(purpose: string): Buffer {
    return Buffer.from(hkdfSync("sha256", this.#secret, "", `nofluke guard ${purpose}`, 32))
  }
}

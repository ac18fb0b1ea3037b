import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from "node:crypto"
import { InputError } from "../../base/errors.ts"
import { type Packed, packJson, unpackJson } from "../../store/codec.ts"

const CIPHER = "aes-256-gcm"
const NONCE_BYTES = 12
const TAG_BYTES = 16

/** Encrypts and opens the entries of one session. */
export interface Seal {
  close(json: string): Packed
  open<Value>(sealed: Packed): Value
}

export function damagedSession(cause?: unknown): InputError {
  return new InputError("A guard session in the store is damaged, so its requests are refused.", { cause })
}

/** Rules need a session's text as it was, so it is encrypted where telemetry is redacted. */
export class Vault {
  readonly #secret: Uint8Array
  readonly #idKey: Buffer
  readonly #limitKey: Buffer

  constructor(secret: Uint8Array) {
    this.#secret = secret
    this.#idKey = this.#key("ids")
    this.#limitKey = this.#key("limits")
  }

  /** Not the id's redacted form, which two ids may share and which changes with `--redact`. */
  rowOf(session: string): string {
    return createHmac("sha256", this.#idKey).update(JSON.stringify(session)).digest("base64url")
  }

  /** The key of a limit may be a person's id, and its shares outlast that person's deletion. */
  conceal(parts: string[]): string {
    return createHmac("sha256", this.#limitKey).update(JSON.stringify(parts)).digest("base64url")
  }

  /** With a key for each row, no entry opens as another's, and no key is used often enough for a nonce to repeat. */
  sealOf(row: string): Seal {
    const key = this.#key(row)
    return {
      close(json) {
        const { encoding, body } = packJson(json)
        const nonce = randomBytes(NONCE_BYTES)
        const cipher = createCipheriv(CIPHER, key, nonce)
        return { encoding, body: Buffer.concat([nonce, cipher.update(body), cipher.final(), cipher.getAuthTag()]) }
      },
      open({ encoding, body }) {
        try {
          const cipher = createDecipheriv(CIPHER, key, body.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES })
          cipher.setAuthTag(body.subarray(-TAG_BYTES))
          const plain = Buffer.concat([cipher.update(body.subarray(NONCE_BYTES, -TAG_BYTES)), cipher.final()])
          return unpackJson({ encoding, body: plain })
        } catch (cause) {
          throw damagedSession(cause)
        }
      },
    }
  }

  #key(purpose: string): Buffer {
    return Buffer.from(hkdfSync("sha256", this.#secret, "", `nofluke guard ${purpose}`, 32))
  }
}

import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from "node:crypto"
import { InputError } from "../../base/input-error.ts"
import { type Packed, pack, unpack } from "../../store/codec.ts"

const CIPHER = "aes-256-gcm"
const NONCE_BYTES = 12
const TAG_BYTES = 16

/** Rules need a session's text as it was, so it is encrypted where telemetry is redacted. */
export class Vault {
  readonly #secret: Uint8Array

  constructor(secret: Uint8Array) {
    this.#secret = secret
  }

  /** Not the id's redacted form, which two ids may share and which changes with `--redact`. */
  rowOf(session: string): string {
    return createHmac("sha256", this.#key("ids")).update(JSON.stringify(session)).digest("base64url")
  }

  seal(row: string, json: string): Packed {
    const { encoding, body } = pack(json)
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
      return unpack({ encoding, body: plain })
    } catch (cause) {
      throw new InputError("A guard session in the store is damaged, so its requests are refused.", { cause })
    }
  }

  /** With a key for each row, no body opens as another's, and no key is used often enough for a nonce to repeat. */
  #key(purpose: string): Buffer {
    return Buffer.from(hkdfSync("sha256", this.#secret, "", `nofluke guard ${purpose}`, 32))
  }
}

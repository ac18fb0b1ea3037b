import type { ContentfulStatusCode } from "hono/utils/http-status"

/** A request that is not carried out. The message is for whoever sent it. */
export class Refusal extends Error {
  override name = "Refusal"
  readonly status: ContentfulStatusCode

  constructor(status: ContentfulStatusCode, message: string) {
    super(message)
    this.status = status
  }
}

export const NO_SUCH_RUN = "There is no such run. A run is listed once it has settled."

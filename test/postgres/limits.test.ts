import { expect, test } from "vitest"
import { workspace } from "../support/cli.ts"
import { LIMITED, race } from "../support/limits.ts"
import { serve } from "../support/server.ts"

test("fifty parallel calls over two servers never pass a limit, and use all of it", async () => {
  const place = workspace({ "p.yaml": LIMITED })
  const servers = await Promise.all([1, 2].map(() => serve(["--policy", "p.yaml"], { place, ownProcess: true })))
  expect(place.store).toMatch(/^postgres/)
  expect(await race(servers, "refund", {})).toEqual({ allowed: 3, "three-a-day": 47 })
  expect(await race(servers, "pay", { amount: 0.1 })).toEqual({ allowed: 21, "daily-total": 29 })
})

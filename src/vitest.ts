import { expect } from "vitest"
import { type Expectations, followsPolicy, isCleanPass } from "./suite/matchers.ts"

declare module "vitest" {
  // biome-ignore lint/suspicious/noExplicitAny: merging needs the parameter as Vitest declares it
  interface Matchers<T = any> {
    /** The messages or the run break no rule, and leave none undecided. Await it. */
    toFollowPolicy(policy: NonNullable<Expectations["policy"]>): Promise<T>
    /** The messages or the run meet the goals and follow the policy. Await it. */
    toBeCleanPass(expectations: Expectations): Promise<T>
  }
}

expect.extend({ toFollowPolicy: followsPolicy, toBeCleanPass: isCleanPass })

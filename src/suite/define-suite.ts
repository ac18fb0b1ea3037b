import type { Data } from "../policy/scope.ts"
import type { SuiteDefinition } from "./definition.ts"

/** Only adds types. Name the world's type, as in `defineSuite<Shop>({ … })`, to have tools and goals checked against it. */
export function defineSuite<World = Data>(suite: SuiteDefinition<NoInfer<World>>): SuiteDefinition<World> {
  return suite
}

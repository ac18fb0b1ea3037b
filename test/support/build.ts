import { build } from "tsdown"

/** The commands are tested as users run them: built, in a process of their own. */
export default async function setup() {
  await build({ dts: false, clean: false, logLevel: "error" })
}

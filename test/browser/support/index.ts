export { MARKUP } from "./contents/markup.ts"
export { expectAccessible } from "./expect-accessible.ts"
export { open } from "./open.ts"
export { empty, filled, ids, ownServer } from "./servers.ts"

import { agents } from "./agents.ts"

export default { policy: "shop.policy.yaml", agents, cases: "regressions.yaml" }

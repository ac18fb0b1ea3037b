import { stringify } from "yaml"

export const configFor = (peers) =>
  stringify({
    judge: { model: "scripted-judge", baseUrl: `${peers}/v1`, agent: false, retries: 0 },
    monitor: {
      policy: "shop.policy.yaml",
      prices: "prices.yaml",
      judging: {
        goals: [
          { id: "intent", judge: { use: "intent", intents: ["refund", "delivery", "product", "invoice"] } },
          { id: "grounded", judge: "grounded" },
        ],
        sample: "30%",
        always: ["thumbs-down"],
        budget: 5,
      },
      // A hundred runs a day are too few for the defaults.
      signals: { every: "1h", rules: { limit: "10%", minRuns: 10 }, stuck: { minRuns: 5 } },
      alerts: [{ url: `${peers}/alerts` }],
    },
  })

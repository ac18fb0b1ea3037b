# yaml-language-server: $schema=../../schema/config.schema.json
monitor:
  policy: shop.policy.yaml
  signals:
    every: 1s
    # There is no history to rise from, so any broken rule is news.
    rules: { limit: 0%, minRuns: 1 }
  alerts:
    - url: $ALERT_URL

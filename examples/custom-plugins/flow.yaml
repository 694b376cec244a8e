# Uses the format in pairs/ and the connector in webhook/, so only this module's own commands can read it.
name: prices
read:
  format: pairs
  key: sku
map:
  id: sku
  price: {path: net, as: decimal, scale: 2}
targets:
  shop:
    webhook:
      url: "${WEBHOOK_URL:-http://127.0.0.1:8099/prices}"
      signing_key: open-sesame  # never stored; in production, write "${SIGNING_KEY}"

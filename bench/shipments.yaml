# The job of examples/statements/flow.yaml, on a document of another shape.
name: shipments
read:
  transaction: /Manifest/Shipment
  key: "@id"
  schema: shipments.xsd
  expect:
    count: /Manifest/ShipmentCount
    totals:
      - {of: FreightCharge, equals: /Manifest/TotalCharge}
map:
  id: "@id"
  carrier: /Manifest/Carrier
  date: DispatchDate
  reference: CustomerReference
  name: Consignee/Name
  street: Consignee/Street
  parcels:
    each: Parcel
    fields:
      code: TrackingCode
      weight: {path: GrossWeight, as: decimal}
      insured: {path: InsuredValue, as: decimal}
  charge: {path: FreightCharge, as: decimal}
targets:
  lines:
    dir: "${OUT}"
    format: jsonl
    per: document

# One night's files, from the folder that NIGHT names. docs/application.md walks through this.
mode: sync

jobs:
  suppliers:
    files: [suppliers.csv]

  acme: &catalogue
    files: ["${NIGHT}/acme.csv"]
    table: products
    key: [supplier, sku]
    scope: {supplier: acme}
    stages:
      - rename: {Product Name: name}
      - map: {active: "true"}
      - lookup: {name: category_id, from: categories.id, on: [category=name], unmatched: create}
    select: [sku, name, category_id, price, active]
    check:
      has a price: price > 0
      no jump: abs(price / old.price - 1) < 0.5
    on-missing: {active: "false"}
    touch: updated_at
    history: true

  # The other suppliers take Acme's settings, and change those that differ.
  brio:
    <<: *catalogue
    files: ["${NIGHT}/brio.csv"]
    scope: {supplier: brio}
    stages:
      - rename: {Artikel: sku, Bezeichnung: name, Preis: price}
      - map: {active: "true"}
      - lookup: {name: category_id, from: categories.id, on: [Gruppe=name]}

  corvo:
    <<: *catalogue
    files: ["${NIGHT}/corvo.jsonl"]
    scope: {supplier: corvo}
    stages:
      - rename: {itemCode: sku, title: name, unitPrice: price}
      - map: {active: "true"}
      - lookup: {name: category_id, from: categories.id, on: [category=name]}
    round: true

  orders:
    files: ["${NIGHT}/orders.jsonl"]
    select: [id, placedOn]

  order-lines:
    files: ["${NIGHT}/orders.jsonl"]
    table: order_lines
    stages:
      - explode: lines
      - map: {order_id: id, supplier: lines.supplier, sku: lines.sku, quantity: lines.quantity}
      - lookup: {name: product_id, from: products.id, on: [supplier, sku]}
    select: [order_id, product_id, quantity]

# Paths are relative to this file. Add "db:" here, or set LOADER_DB.
jobs:
  catalogue:
    files: [catalogue-next.csv]
    table: catalogue
    key: sku
    mode: sync
    max-deletes: 2
    max-rejects: 20%

# loader -c examples/products/loader.yaml                               the first load
# loader -c examples/products/loader.yaml examples/products/update.csv  an update
jobs:
  products:
    files: [products.csv]
    table: products_fct
    key: product_sku
    id-column: product_id
    line-column: line_number
    run-column: updated_on_run
    stages:
      - rename: {name: product_name, sku: product_sku, description: product_description}
    views:
      - name: products_view
        group-by: [product_name]
        columns: {number_of_products: count}
      - name: run_logger
        sql: SELECT run AS run_number FROM _loader_runs WHERE table_name = 'products_fct' AND status = 'committed'

-- A shop's tables, as its own migrations would make them on SQLite.
CREATE TABLE suppliers (
    code TEXT PRIMARY KEY,
    name TEXT NOT NULL
);

CREATE TABLE categories (
    id   INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
);

CREATE TABLE products (
    id          INTEGER PRIMARY KEY,
    supplier    TEXT NOT NULL REFERENCES suppliers,
    sku         TEXT NOT NULL,
    name        TEXT NOT NULL,
    category_id INTEGER NOT NULL REFERENCES categories,
    price       NUMERIC(8, 2) NOT NULL,
    active      BOOLEAN NOT NULL,
    updated_at  TIMESTAMP NOT NULL,
    UNIQUE (supplier, sku)
);

CREATE TABLE orders (
    id        INTEGER PRIMARY KEY,
    placed_on DATE NOT NULL
);

CREATE TABLE order_lines (
    order_id   INTEGER NOT NULL REFERENCES orders ON DELETE CASCADE,
    product_id INTEGER NOT NULL REFERENCES products,
    quantity   INTEGER NOT NULL,
    PRIMARY KEY (order_id, product_id)
);

# The daemon with PostgreSQL: POSTGRES_PASSWORD=... docker compose up
name: loader
services:
  loader:
    build: .
    image: loader
    environment:
      LOADER_DB: postgres://loader@postgres/loader
      LOADER_QUERY_DB: postgres://loader_reader@postgres/loader
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password}
      LOADER_TOKEN: ${LOADER_TOKEN:-} # if it is empty, the log has a new one
    ports: ["127.0.0.1:${LOADER_PORT:-8080}:8080"]
    stop_grace_period: 30s
    restart: unless-stopped
    depends_on:
      postgres: { condition: service_healthy }
  postgres:
    image: ${POSTGRES_IMAGE:-docker.io/library/postgres:17}
    environment:
      POSTGRES_USER: loader
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./examples/reader-role.sql:/docker-entrypoint-initdb.d/reader-role.sql:ro
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, loader]
      interval: 2s
      retries: 30
    restart: unless-stopped
volumes:
  postgres:

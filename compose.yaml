# Two replicas on PostgreSQL and Qdrant, at ports 7700 and 7701 of this machine.
# docs/operations.md says how to make the secrets in .env.
services:
  winnow:
    build: .
    deploy:
      replicas: 2
    ports:
      - 127.0.0.1:7700-7701:7700
    environment:
      WINNOW_POSTGRES: postgres://winnow:${POSTGRES_PASSWORD:?}@postgres/winnow?sslmode=disable
      WINNOW_QDRANT: http://qdrant:6334
      WINNOW_QDRANT_API_KEY: ${QDRANT_API_KEY:?}
      WINNOW_FIRST_KEY: ${WINNOW_API_KEY:?}
    volumes:
      - models:/models # each replica has a data folder of its own, which holds nothing of value
    depends_on:
      postgres:
        condition: service_healthy
      qdrant:
        condition: service_started
    stop_grace_period: 1m
    restart: unless-stopped

  postgres:
    image: postgres:15-bookworm
    environment:
      POSTGRES_USER: winnow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, winnow]
      interval: 2s
      retries: 30
    restart: unless-stopped

  qdrant:
    image: qdrant/qdrant:v1.18.3
    environment:
      QDRANT__SERVICE__API_KEY: ${QDRANT_API_KEY:?}
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes:
      - qdrant:/qdrant/storage
    restart: unless-stopped

volumes:
  models:
  postgres:
  qdrant:

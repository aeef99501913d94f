# Team mode. docs/operating.md says how to start it.
name: badcase

x-badcase: &badcase
  build: .
  init: true
  restart: unless-stopped
  environment:
    BADCASE_DATABASE_URL: postgresql://badcase:${POSTGRES_PASSWORD:?Put a long random POSTGRES_PASSWORD in .env}@postgres/badcase
    BADCASE_REDIS_URL: redis://redis/0
    BADCASE_URL: ${BADCASE_URL:-http://localhost:8000}
    BADCASE_MODEL_API_KEY: ${BADCASE_MODEL_API_KEY:-}
  volumes:
    - home:/data
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

services:
  migrate:
    <<: *badcase
    command: [manage, migrate, --no-input]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *badcase
    command: [serve, --host, 0.0.0.0, --port, "8000", --no-browser]
    ports:
      - ${BADCASE_LISTEN:-127.0.0.1:8000}:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *badcase
    command: [worker]

  beat:
    <<: *badcase
    command: [beat]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: badcase
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put a long random POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, badcase]
      interval: 5s

  redis:
    # It holds only hints, so it needs no volume.
    image: redis:7
    command: [redis-server, --save, ""]
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  home:
  postgres:

# docs/running.md has the steps. The last is: docker compose --env-file airlock.env up --detach
name: airlock

x-settings: &settings
  # The rest of airlock.env reaches the service. These two do not, so that it cannot act as the database's owner.
  OWNER_PASSWORD: ""
  SERVICE_PASSWORD: ""
  AIRLOCK_HOSTS: ${AIRLOCK_HOSTS:?}
  AIRLOCK_OWNER: ${AIRLOCK_OWNER:?}
  AIRLOCK_METRICS_TOKEN: ${AIRLOCK_METRICS_TOKEN:?}
  AIRLOCK_PROXIES: "1"
  AIRLOCK_KEYS_FILE: /keys/keys.json
  DATABASE_URL: postgres://airlock_service:${SERVICE_PASSWORD:?}@postgres/airlock
  CELERY_BROKER_URL: redis://redis:6379/0

x-airlock: &airlock
  image: airlock
  build: {context: .., dockerfile: deploy/Containerfile}
  env_file: [airlock.env]
  environment: *settings
  volumes: ["./keys:/keys", "home:/var/lib/airlock"]
  restart: unless-stopped
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

services:
  migrate:
    <<: *airlock
    command: [migrate, --grant, airlock_service]
    environment:
      <<: *settings
      DATABASE_URL: postgres://airlock_owner:${OWNER_PASSWORD:?}@postgres/airlock
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
  web:
    <<: *airlock
    deploy: {replicas: 2}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
  worker:
    <<: *airlock
    command: [serve, --only, worker, --queue, quick, --queue, audits]
  bulk-worker:
    <<: *airlock
    command: [serve, --only, worker, --queue, bulk]
  scheduler:
    <<: *airlock
    command: [serve, --only, scheduler]
  postgres:
    image: postgres:17
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: airlock_owner
      POSTGRES_PASSWORD: ${OWNER_PASSWORD:?}
      POSTGRES_DB: airlock
      SERVICE_PASSWORD: ${SERVICE_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data", "./service-role.sql:/docker-entrypoint-initdb.d/service-role.sql:ro"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, airlock_owner, --dbname, airlock]
      interval: 5s
  redis:
    image: redis:7
    command: [redis-server, --save, ""]
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
  proxy:
    image: caddy:2
    environment:
      AIRLOCK_HOSTS: ${AIRLOCK_HOSTS:?}
    ports: ["80:80", "443:443"]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    restart: unless-stopped
    depends_on: [web]

volumes: {home: {}, postgres: {}, certificates: {}}

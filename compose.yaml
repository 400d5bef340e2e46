# Cowork on PostgreSQL and Redis, behind Caddy, which gets the HTTPS certificate by itself.
# It reads DOMAIN and POSTGRES_PASSWORD (letters and digits) and any COWORK_* settings from a .env file beside it.
x-cowork: &cowork
  build: .
  restart: unless-stopped
  volumes: [data:/data]
  env_file: .env
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_started }
  environment:
    COWORK_PUBLIC_URL: https://${DOMAIN:?Set DOMAIN in .env}
    COWORK_DATABASE_URL: postgresql://cowork:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@postgres/cowork
    COWORK_REDIS_URL: redis://redis
    FORWARDED_ALLOW_IPS: "*" # only Caddy can reach the web processes

services:
  web:
    <<: *cowork
    command: [web, --host, 0.0.0.0]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:3000/healthz')"]
      start_period: 30s
  worker:
    <<: *cowork
    command: [worker]
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: cowork
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, cowork]
      interval: 2s
      retries: 30
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # nothing in it needs to be kept
  caddy:
    image: caddy:2
    restart: unless-stopped
    command: [caddy, reverse-proxy, --from, "${DOMAIN}", --to, "web:3000"]
    ports: ["80:80", "443:443"]
    volumes: [caddy:/data]

volumes:
  data:
  postgres:
  caddy:

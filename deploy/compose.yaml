# Three daemons on one PostgreSQL, behind HAProxy, on this machine's loopback address:
#   POSTGRES_PASSWORD=... docker compose -f deploy/compose.yaml up --build
# docs/postgresql.md goes on from there.
name: presentd

x-daemon: &daemon
  build:
    context: ..
    dockerfile: deploy/Containerfile
  environment:
    PRESENTD_DATABASE: postgresql://present@postgres/present
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    # Only HAProxy reaches the daemons. Give it a certificate before other machines reach it.
    PRESENTD_BEHIND_TLS_PROXY: "true"
    PRESENTD_PUBLIC_URL: http://127.0.0.1:7451/
  depends_on:
    postgres:
      condition: service_healthy
  restart: unless-stopped

services:
  postgres:
    image: docker.io/library/postgres:15
    environment:
      POSTGRES_USER: present
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which the image keeps closed until it has made the database.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=present]
      interval: 1s
      retries: 60
    restart: unless-stopped

  daemon1: *daemon
  daemon2: *daemon
  daemon3: *daemon

  haproxy:
    image: docker.io/library/haproxy:2.6
    environment:
      GRPC_BIND: ":7450"
      HTTP_BIND: ":7451"
      DAEMON1_GRPC: daemon1:7450
      DAEMON1_HTTP: daemon1:7451
      DAEMON2_GRPC: daemon2:7450
      DAEMON2_HTTP: daemon2:7451
      DAEMON3_GRPC: daemon3:7450
      DAEMON3_HTTP: daemon3:7451
    volumes:
      - ./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    ports:
      - 127.0.0.1:7450:7450
      - 127.0.0.1:7451:7451
    depends_on: [daemon1, daemon2, daemon3]
    restart: unless-stopped

volumes:
  database:

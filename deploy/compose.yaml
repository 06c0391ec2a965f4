# From the repository's root, with POSTGRES_PASSWORD added to .env:
#   docker compose --env-file .env -f deploy/compose.yaml up -d --build
name: remembot

services:
  bot:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args:
        REMEMBOT_EMBEDDER: ${REMEMBOT_EMBEDDER:-}
        REMEMBOT_SPEECH_MODEL: ${REMEMBOT_SPEECH_MODEL:-}
    env_file: ../.env
    environment:
      REMEMBOT_DATABASE_URL: postgresql://remembot@database/remembot
      PGPASSWORD: ${POSTGRES_PASSWORD:?add POSTGRES_PASSWORD to .env}
      # Whatever .env says for a run outside the container.
      REMEMBOT_DATA_DIR: /var/lib/remembot
      REMEMBOT_HTTP_HOST: 0.0.0.0
      REMEMBOT_HTTP_PORT: "8321"
    depends_on:
      database:
        condition: service_healthy
    ports:
      - 127.0.0.1:8321:8321
    networks: [default, database]
    volumes:
      - data:/var/lib/remembot
    tmpfs: [/tmp]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    init: true
    restart: unless-stopped
    stop_grace_period: 30s

  database:
    image: pgvector/pgvector:pg18
    # Failed statements and the details of errors would quote messages.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: remembot
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?add POSTGRES_PASSWORD to .env}
    healthcheck:
      # Over TCP: the temporary server that sets up a new database listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=remembot]
      interval: 5s
      retries: 20
    networks: [database]
    volumes:
      - database:/var/lib/postgresql
    shm_size: 256mb
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 1m

networks:
  database:
    internal: true

volumes:
  data:
  database:

# Settings go in deploy/.env. See docs/deploying.md.
name: paddyscan

x-paddyscan: &paddyscan
  build: {context: .., dockerfile: deploy/Dockerfile, target: cpu}
  image: paddyscan
  restart: unless-stopped
  init: true
  # Intake, scans and replies each drain for up to 20 seconds.
  stop_grace_period: 70s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: {options: {max-size: 20m, max-file: "5"}}

x-worker: &worker
  <<: *paddyscan
  command: worker
  # Workers get neither the token nor the key.
  environment:
    PADDYSCAN_BROKER: ${PADDYSCAN_BROKER:-}
  volumes: ["cache:/cache", /tmp]
  healthcheck: {disable: true}

services:
  server:
    <<: *paddyscan
    env_file: .env
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["data:/data", "cache:/cache", /tmp]

  broker:
    profiles: [scale-out]
    image: valkey/valkey:9-alpine
    restart: unless-stopped
    # SQLite is the record of jobs, so farmers' pictures need never touch this disk.
    command: [valkey-server, --save, "", --requirepass, "${BROKER_PASSWORD:-}"]

  worker:
    <<: *worker
    profiles: [scale-out]
    deploy: {replicas: 2}

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build: {context: .., dockerfile: deploy/Dockerfile, target: cuda}
    image: paddyscan:cuda
    gpus: all

volumes:
  data:
  cache:

# docs/docker.md explains the first run.
name: xclaw

services:
  xclaw:
    build:
      context: .
      dockerfile: infra/docker/Dockerfile
    restart: unless-stopped
    # Reaps what skills' scripts leave running.
    init: true
    ports:
      # For this machine only, since Docker's ports pass by the host's firewall.
      - 127.0.0.1:8080:8080
    volumes:
      - data:/data
    env_file:
      - path: .env
        required: false
    environment:
      # A .env that was written for running outside a container must not change these.
      XCLAW_CONFIG: /data/xclaw.config.yaml
      XCLAW_DATA_DIR: /data/xclaw.data
      XCLAW_WEB_HOST: 0.0.0.0
      XCLAW_WEB_PORT: "8080"
      # Requests from an nginx on the host arrive from the network's gateway.
      XCLAW_TRUSTED_PROXIES: ${XCLAW_TRUSTED_PROXIES:-172.30.80.1}
    read_only: true
    tmpfs:
      # Skills run in a copy of their folder here.
      - /tmp:exec,mode=1777
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging:
      driver: local

networks:
  default:
    ipam:
      config:
        - subnet: 172.30.80.0/24
          gateway: 172.30.80.1

volumes:
  data:

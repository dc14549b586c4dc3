# The relay behind Caddy, which gets and renews the certificate.
#   DOMAIN=relay.example docker compose -f deploy/compose.yaml up -d --build
# DOMAIN must point at this machine, with ports 80 and 443 open. Set ASKAHUMAN_TOKEN for a private relay.
name: askahuman

services:
  relay:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command:
      - --public-url=https://${DOMAIN:?Set DOMAIN to the name of this server}
      - --trust-proxy=172.30.89.0/24
    environment:
      ASKAHUMAN_TOKEN: ${ASKAHUMAN_TOKEN:-}
    networks: [inside]
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Equal limits mean no swap, which would put messages on disk.
    mem_limit: 2g
    memswap_limit: 2g

  caddy:
    image: caddy:2
    environment:
      DOMAIN: ${DOMAIN}
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    networks: [outside, inside]
    depends_on: [relay]
    restart: unless-stopped
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    security_opt: ["no-new-privileges:true"]

networks:
  outside:
  # The relay cannot dial out, and only Caddy reaches it. Keep the subnet the same as --trust-proxy.
  inside:
    internal: true
    ipam:
      config:
        - subnet: 172.30.89.0/24

volumes:
  certificates:

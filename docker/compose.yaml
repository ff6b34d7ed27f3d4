name: affectgraph

services:
  neo4j:
    image: neo4j:2026.08.1
    restart: unless-stopped
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Set NEO4J_PASSWORD, to eight characters or more}
      NEO4J_server_http_enabled: "false"
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_dbms_fleet__manager_enabled: "false"
      NEO4J_server_fleet__discovery_enabled: "false"
      NEO4J_server_bolt_telemetry_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_server_memory_heap_max__size: 1g
      NEO4J_server_memory_pagecache_size: 512m
    volumes:
      - graph:/data
    healthcheck:
      test: ["CMD-SHELL", 'cypher-shell -u neo4j -p "$${NEO4J_AUTH#neo4j/}" "RETURN 1"']
      interval: 15s
      timeout: 15s
      retries: 8
      start_period: 30s

  affectgraph:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    restart: unless-stopped
    depends_on:
      neo4j:
        condition: service_healthy
    environment:
      AFFECTGRAPH_NEO4J_URI: bolt://neo4j:7687
      AFFECTGRAPH_NEO4J_PASSWORD: ${NEO4J_PASSWORD:?Set NEO4J_PASSWORD}
      AFFECTGRAPH_TOKEN: ${AFFECTGRAPH_TOKEN:?Set AFFECTGRAPH_TOKEN, to 16 characters or more}
    ports:
      - 127.0.0.1:8765:8765
    volumes:
      - home:/data
      - models:/cache

volumes:
  graph:
  home:
  models:

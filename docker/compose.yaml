# The benchmark, logging to an MLflow server on PostgreSQL. See docs/operations.md.
name: mvbench

x-image: &cpu
  build: { context: .., dockerfile: docker/Dockerfile, target: cpu }
  init: true

services:
  benchmark:
    <<: *cpu
    environment:
      MLFLOW_TRACKING_URI: http://mlflow:5000
    volumes: [results:/work/results, cache:/cache]
    depends_on:
      mlflow: { condition: service_healthy }

  benchmark-gpu:
    extends: benchmark
    profiles: [gpu]
    build: { target: cuda }
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

  mlflow:
    <<: *cpu
    entrypoint: [mlflow]
    command:
      - server
      - --backend-store-uri=postgresql+psycopg2:///mlflow
      - --artifacts-destination=/artifacts
      - --host=0.0.0.0
      - --port=5000
      - --workers=1
      - --allowed-hosts=mlflow:5000,localhost:*,127.0.0.1:*
    environment:
      # Outside the address, the password needs no escaping and appears in no log.
      PGHOST: postgres
      PGUSER: mlflow
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose one, and put it in docker/.env}
      MLFLOW_DISABLE_TELEMETRY: "true"
      MLFLOW_MODEL_CATALOG_URI: ""
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    ports: ["127.0.0.1:${MLFLOW_PORT:-5000}:5000"]
    volumes: [artifacts:/artifacts]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:5000/health')"]
      interval: 5s
      start_period: 120s
    depends_on:
      postgres: { condition: service_healthy }
    restart: unless-stopped

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: mlflow
      POSTGRES_PASSWORD: *password
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, since the first start runs a temporary server on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=mlflow]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

volumes:
  artifacts:
  cache:
  database:
  results:

# Kafka, Flink, S3 and a REST catalog, with the pipeline in examples/compose and the compaction job.
#
#   mvn package -Dquick -DskipTests -Pcompose
#   docker compose up
#
# Flink's web interface is then at http://localhost:8081, and the table is web.events.
name: firn

x-keys: &keys
  AWS_ACCESS_KEY_ID: &key firn
  AWS_SECRET_ACCESS_KEY: &secret for-localhost-only
  AWS_REGION: us-east-1
  AWS_EC2_METADATA_DISABLED: "true"

x-flink: &flink
  image: flink:2.2.1-java17
  environment:
    <<: *keys
    FLINK_PROPERTIES: |
      jobmanager.rpc.address: jobmanager
      rest.address: jobmanager
      taskmanager.numberOfTaskSlots: 5
      parallelism.default: 2
      execution.checkpointing.interval: 5s
      execution.checkpointing.dir: file:///checkpoints
  volumes:
    - checkpoints:/checkpoints
    - ./flink-sql/target/firn-flink-sql-0.1.0-bundle.jar:/opt/flink/lib/firn.jar:ro
    - ./examples/target/flink-sql-connector-kafka.jar:/opt/flink/lib/kafka.jar:ro
    - ./compaction-job/target/firn-compaction-job-0.1.0-bundle.jar:/opt/firn/compaction.jar:ro
    - ./ingest-job/target/firn-ingest-job-0.1.0-bundle.jar:/opt/firn/ingest.jar:ro
    - ./examples/compose/pipeline.sql:/opt/firn/pipeline.sql:ro
    - ./examples/compose/catalog.properties:/opt/firn/catalog.properties:ro

services:
  kafka:
    image: apache/kafka:4.2.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
    healthcheck:
      # Healthy once the topic exists, since Flink's Kafka source fails without it.
      test: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:9092 --create --if-not-exists --topic events --partitions 2
      interval: 10s
      timeout: 20s
      retries: 12

  producer:
    image: apache/kafka:4.2.0
    depends_on:
      kafka:
        condition: service_healthy
    entrypoint: [bash, -c]
    command:
      - |
        for ((id = 0; ; id++)); do
          printf '{"id": %d, "event_time": "%s", "user_id": %d, "url": "/page/%d"}\n' \
            "$$id" "$$(date -u +%Y-%m-%dT%H:%M:%SZ)" "$$((RANDOM % 1000))" "$$((RANDOM % 50))"
          sleep 0.1
        done | /opt/kafka/bin/kafka-console-producer.sh --bootstrap-server kafka:9092 --topic events

  minio:
    image: quay.io/minio/minio:RELEASE.2025-01-20T14-49-07Z
    # A directory that is there at the start becomes a bucket.
    entrypoint: [sh, -c, mkdir -p /data/warehouse && exec minio server /data]
    environment:
      MINIO_ROOT_USER: *key
      MINIO_ROOT_PASSWORD: *secret
    ports:
      - 127.0.0.1:9000:9000
    volumes:
      - objects:/data
    healthcheck:
      test: [CMD, mc, ready, local]
      interval: 5s
      retries: 24

  catalog:
    image: apache/iceberg-rest-fixture:1.10.1
    environment:
      <<: *keys
      CATALOG_URI: jdbc:sqlite:/catalog/catalog.db
      CATALOG_WAREHOUSE: s3://warehouse
      CATALOG_IO__IMPL: org.apache.iceberg.aws.s3.S3FileIO
      CATALOG_S3_ENDPOINT: http://minio:9000
      CATALOG_S3_PATH__STYLE__ACCESS: "true"
    ports:
      - 127.0.0.1:8181:8181
    volumes:
      - catalog:/catalog
    depends_on:
      minio:
        condition: service_healthy
      volumes:
        condition: service_completed_successfully
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/catalog/8181"]
      interval: 5s
      retries: 24

  # A new volume belongs to root, and neither Flink nor the catalog runs as root.
  volumes:
    image: flink:2.2.1-java17
    user: root
    entrypoint: [chmod, "777", /checkpoints, /catalog]
    volumes:
      - checkpoints:/checkpoints
      - catalog:/catalog

  jobmanager:
    <<: *flink
    command: jobmanager
    ports:
      - 127.0.0.1:8081:8081
    depends_on:
      volumes:
        condition: service_completed_successfully
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/jobmanager/8081"]
      interval: 5s
      retries: 24

  taskmanager:
    <<: *flink
    command: taskmanager
    depends_on:
      jobmanager:
        condition: service_healthy

  # Submits the INSERT, whose job creates the table, and exits.
  pipeline:
    <<: *flink
    user: flink
    command: [bin/sql-client.sh, --file, /opt/firn/pipeline.sql]
    depends_on:
      catalog:
        condition: service_healthy
      kafka:
        condition: service_healthy
      jobmanager:
        condition: service_healthy

  compaction:
    <<: *flink
    user: flink
    command: >-
      bin/flink run --detached /opt/firn/compaction.jar --catalog /opt/firn/catalog.properties
      --table web.events --interval 30s --expire-older-than 10min
    # It is refused until the job of the pipeline has started and created the table.
    restart: "on-failure:10"
    depends_on:
      pipeline:
        condition: service_completed_successfully

  # The same topic once more, with no SQL.
  ingest:
    <<: *flink
    user: flink
    command: >-
      bin/flink run --detached --parallelism 1 /opt/firn/ingest.jar --catalog /opt/firn/catalog.properties
      --bootstrap-servers kafka:9092 --topic events
      --table web.ingested --partitioning 'hour(event_time)' --quarantine web.quarantine
    depends_on:
      pipeline:
        condition: service_completed_successfully

volumes:
  catalog:
  checkpoints:
  objects:

# Kafka, Flink, the pipeline in examples/sql/kafka-to-lake.sql, and the compaction job.
#
#   mvn package -Dquick -DskipTests -Pcompose
#   docker compose up
#
# Flink's web interface is then at http://localhost:8081, and the table is in the volume "lake".
name: firn

x-flink: &flink
  image: flink:2.2.1-java17
  environment:
    FLINK_PROPERTIES: |
      jobmanager.rpc.address: jobmanager
      rest.address: jobmanager
      taskmanager.numberOfTaskSlots: 4
      parallelism.default: 2
      execution.checkpointing.dir: file:///lake/checkpoints
  volumes:
    - lake:/lake
    - ./flink-sql/target/firn-flink-sql-0.1.0-bundle.jar:/opt/flink/lib/firn.jar:ro
    - ./examples/target/flink-sql-connector-kafka.jar:/opt/flink/lib/kafka.jar:ro
    - ./compaction-job/target/firn-compaction-job-0.1.0-bundle.jar:/opt/firn/compaction.jar:ro
    - ./examples/sql:/opt/firn/sql:ro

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

  # A new volume belongs to root, and Flink does not run as root.
  lake-owner:
    image: flink:2.2.1-java17
    entrypoint: [chown, "flink:flink", /lake]
    volumes:
      - lake:/lake

  jobmanager:
    <<: *flink
    command: jobmanager
    ports:
      - 127.0.0.1:8081:8081
    depends_on:
      lake-owner:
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

  # Creates the table, submits the INSERT and exits.
  pipeline:
    <<: *flink
    user: flink
    command: [bin/sql-client.sh, --file, /opt/firn/sql/kafka-to-lake.sql]
    depends_on:
      kafka:
        condition: service_healthy
      jobmanager:
        condition: service_healthy

  compaction:
    <<: *flink
    user: flink
    command: [bin/flink, run, --detached, /opt/firn/compaction.jar, --table, /lake/web/events, --interval, 1min, --expire-older-than, 10min]
    depends_on:
      pipeline:
        condition: service_completed_successfully

volumes:
  lake:

-- Streams JSON events from Kafka into an Iceberg table with hourly partitions, exactly once.

-- Each checkpoint becomes one snapshot, so this is also how soon rows can be read.
SET 'execution.checkpointing.interval' = '5s';

CREATE TEMPORARY TABLE kafka_events (
  id         BIGINT,
  event_time TIMESTAMP_LTZ(6),
  user_id    BIGINT,
  url        STRING
) WITH (
  'connector'                      = 'kafka',
  'topic'                          = 'events',
  'properties.bootstrap.servers'   = 'kafka:9092',
  'scan.startup.mode'              = 'earliest-offset',
  'format'                         = 'json',
  'json.timestamp-format.standard' = 'ISO-8601'
);

-- The table is created on the first write. No column holds the hour: filters on event_time prune by it.
CREATE TEMPORARY TABLE events (
  id         BIGINT,
  event_time TIMESTAMP_LTZ(6),
  user_id    BIGINT,
  url        STRING
) WITH (
  'connector'    = 'firn',
  'path'         = '/lake/web/events',
  'partitioning' = 'hour(event_time)'
);

INSERT INTO events SELECT * FROM kafka_events;

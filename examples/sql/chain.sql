-- Raw, cleaned and aggregated tables, each a stream of the one before. Event time carries through:
-- a sink records its watermark with each snapshot, and SOURCE_WATERMARK() emits it after the rows.
SET 'execution.checkpointing.interval' = '5s';
SET 'table.local-time-zone' = 'UTC';

CREATE CATALOG lake WITH ('type' = 'firn', 'warehouse' = '/lake');
CREATE DATABASE IF NOT EXISTS lake.web;
USE lake.web;

CREATE TEMPORARY TABLE kafka_clicks (
  id BIGINT, event_time TIMESTAMP_LTZ(3), user_id BIGINT, url STRING,
  WATERMARK FOR event_time AS event_time - INTERVAL '1' MINUTE
) WITH (
  'connector'                      = 'kafka',
  'topic'                          = 'clicks',
  'properties.bootstrap.servers'   = 'kafka:9092',
  'scan.startup.mode'              = 'earliest-offset',
  'format'                         = 'json',
  'json.timestamp-format.standard' = 'ISO-8601'
);

CREATE TABLE IF NOT EXISTS raw_clicks (
  id BIGINT, event_time TIMESTAMP_LTZ(3), user_id BIGINT, url STRING,
  WATERMARK FOR event_time AS SOURCE_WATERMARK()
) WITH ('partitioning' = 'hour(event_time)');

CREATE TABLE IF NOT EXISTS page_views (
  event_time TIMESTAMP_LTZ(3), user_id BIGINT, page STRING,
  WATERMARK FOR event_time AS SOURCE_WATERMARK()
) WITH ('partitioning' = 'hour(event_time)');

-- An hour's row comes when the hour ends, so this table's time is an hour behind the watermark.
CREATE TABLE IF NOT EXISTS hourly_views (hour_start TIMESTAMP(3), page STRING, total BIGINT)
WITH ('partitioning' = 'day(hour_start)', 'watermark-delay' = '1h');

CREATE TEMPORARY VIEW new_views AS
SELECT * FROM page_views /*+ OPTIONS('streaming' = 'true', 'consumer-id' = 'hourly') */;

-- These could as well be three jobs. A consumer id keeps expiry from overtaking its reader.
EXECUTE STATEMENT SET BEGIN
  INSERT INTO raw_clicks SELECT * FROM kafka_clicks;

  INSERT INTO page_views
  SELECT event_time, user_id, LOWER(SPLIT_INDEX(url, '?', 0))
  FROM raw_clicks /*+ OPTIONS('streaming' = 'true', 'consumer-id' = 'cleaning') */
  WHERE user_id IS NOT NULL;

  INSERT INTO hourly_views
  SELECT window_start, page, COUNT(*)
  FROM TABLE(TUMBLE(TABLE new_views, DESCRIPTOR(event_time), INTERVAL '1' HOUR))
  GROUP BY window_start, window_end, page;
END;

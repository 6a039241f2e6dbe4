-- Writes three rows to ./lake/visits and reads one day back. It needs no Kafka.
SET 'execution.runtime-mode' = 'batch';

CREATE TABLE visits (id BIGINT, visit_time TIMESTAMP(6), url STRING) WITH (
  'connector'    = 'firn',
  'path'         = 'lake/visits',
  'partitioning' = 'day(visit_time)'
);

INSERT INTO visits VALUES
  (1, TIMESTAMP '2026-03-01 09:30:00', '/home'),
  (2, TIMESTAMP '2026-03-02 10:00:00', '/pricing'),
  (3, TIMESTAMP '2026-03-02 23:59:59', '/docs');

SELECT * FROM visits WHERE CAST(visit_time AS DATE) = DATE '2026-03-02';

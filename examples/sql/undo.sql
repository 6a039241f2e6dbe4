-- Finds a bad write and takes it back. No data file is rewritten.
SET 'execution.runtime-mode' = 'batch';

CREATE CATALOG lake WITH ('type' = 'firn', 'warehouse' = 'lake');
CREATE DATABASE IF NOT EXISTS lake.shop;
USE lake.shop;

CREATE TABLE prices (item STRING, cents INT);
INSERT INTO prices VALUES ('tea', 450), ('coffee', 900);

-- A tag keeps a snapshot from expiry. Without one, rollback_to takes a snapshot_id or an as_of time.
CALL sys.create_tag(table_name => 'shop.prices', name => 'before_load', max_age => '7d');

-- The mistake: one price is wrong, and the other row is gone.
INSERT OVERWRITE prices VALUES ('tea', 0);

-- What happened, and what it changed.
SELECT snapshot_id, committed_at, operation FROM `prices$snapshots` ORDER BY committed_at;
SELECT item, bad.cents AS cents_now, good.cents AS cents_before
FROM `prices$tag_before_load` AS good LEFT JOIN prices AS bad USING (item);

-- The bad snapshot stays until it expires, so this can be undone too.
CALL sys.rollback_to(table_name => 'shop.prices', tag => 'before_load');
SELECT * FROM prices;

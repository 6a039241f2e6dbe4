-- Loads rows onto a branch, checks them there, and then shows them to readers all at once.
SET 'execution.runtime-mode' = 'batch';

CREATE CATALOG lake WITH ('type' = 'firn', 'warehouse' = 'lake');
CREATE DATABASE IF NOT EXISTS lake.shop;
USE lake.shop;

CREATE TABLE payments (id BIGINT, cents INT);
INSERT INTO payments VALUES (1, 1200);

-- Write. The first INSERT makes the branch from main, whose readers see none of this.
INSERT INTO `payments$branch_audit` VALUES (2, 800), (3, -500), (4, 950);
SELECT COUNT(*) AS visible FROM payments;

-- Audit, and mend what is wrong. To reject the whole load, just drop the branch.
SELECT * FROM `payments$branch_audit` WHERE cents <= 0;
DELETE FROM `payments$branch_audit` WHERE cents <= 0;

-- Publish. This is refused if main has had a commit meanwhile, which it would lose.
CALL sys.fast_forward('shop.payments', 'main', 'audit');
CALL sys.drop_branch('shop.payments', 'audit');
SELECT COUNT(*) AS published FROM payments;

-- Made the folder `database`, in version 2 of the format. Every release must read that folder as it
-- is, so it is never made again.
CREATE TABLE far (day INT, debt BIGINT);
INSERT INTO far VALUES (2450000, -9000000000000), (2450200, NULL), (2450100, -8999999960000);
CREATE TABLE words AS SELECT * FROM VALUES ('pear'), ('año') AS t(word);

-- Made the folder `database`, in version 3 of the format, from the working folder /tmp. Every release
-- must read that folder as it is, so it is never made again. The CSV file was removed afterwards.
CREATE TABLE one AS SELECT 21 AS n;
CREATE VIEW doubled AS SELECT 2 * n AS n FROM one;
COPY one TO 'sqlc-v3-gone.csv';
CREATE VIEW gone AS SELECT * FROM 'sqlc-v3-gone.csv';

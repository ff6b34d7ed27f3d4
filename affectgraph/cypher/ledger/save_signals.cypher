// Create or update the log entries in $rows.
CYPHER 25
UNWIND $rows AS row
MERGE (l:Signal {ag_key: row.ag_key})
SET l = row

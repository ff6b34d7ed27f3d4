// Replace the stored events that have the keys of $rows.
CYPHER 25
UNWIND $rows AS row
MATCH (e:Event {ag_key: row.ag_key})
SET e = row

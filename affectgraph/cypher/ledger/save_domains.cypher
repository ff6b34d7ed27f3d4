// Create or update the domains in $rows.
CYPHER 25
UNWIND $rows AS row
MERGE (d:Domain {ag_key: row.ag_key})
SET d += row

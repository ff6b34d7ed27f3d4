// Create or update the scenarios in $rows.
CYPHER 25
UNWIND $rows AS row
MERGE (s:Scenario {ag_key: row.ag_key})
SET s += row

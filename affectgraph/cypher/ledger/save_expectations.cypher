// Create or update the expectations in $rows.
CYPHER 25
UNWIND $rows AS row
MATCH (s:Scenario {ag_key: $owner + 's:' + row.scenario_id})
MERGE (x:Expectation {ag_key: row.ag_key})
SET x = row
MERGE (s)-[:EXPECTS]->(x)

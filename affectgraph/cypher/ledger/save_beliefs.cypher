// Create or update the beliefs in $rows.
CYPHER 25
UNWIND $rows AS row
MATCH (s:Scenario {ag_key: $owner + 's:' + row.scenario_id})
MERGE (b:Belief {ag_key: row.ag_key})
SET b = row
MERGE (s)-[:BELIEVES]->(b)

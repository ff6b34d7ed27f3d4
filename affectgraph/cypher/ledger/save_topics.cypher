// Create or update the topics in $rows.
CYPHER 25
UNWIND $rows AS row
MATCH (s:Scenario {ag_key: $owner + 's:' + row.scenario_id})
MERGE (t:Topic {ag_key: row.ag_key})
SET t = row
MERGE (s)-[:HAS_TOPIC]->(t)

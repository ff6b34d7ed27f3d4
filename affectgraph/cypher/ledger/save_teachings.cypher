// Create or update the teachings in $rows. One from a call belongs to no scenario. A new stamp tells
// every process that its copy is out of date.
CYPHER 25
UNWIND $rows AS row
MERGE (t:Teaching {ag_key: row.ag_key})
SET t = row, t.ag_stamp = randomUUID()
WITH t, row
MATCH (s:Scenario {ag_key: $owner + 's:' + row.scenario_id})
MERGE (s)-[:TAUGHT]->(t)

// Add the verdicts in $rows to the audit.
CYPHER 25
UNWIND $rows AS row
MATCH (s:Scenario {ag_key: $owner + 's:' + row.scenario_id})
MERGE (v:Verdict {ag_key: row.ag_key})
SET v = row
MERGE (s)-[:RULED]->(v)

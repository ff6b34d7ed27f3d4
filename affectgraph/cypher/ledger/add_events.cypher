// Append the events in $rows. One about a domain belongs to no scenario.
CYPHER 25
UNWIND $rows AS row
CREATE (e:Event)
SET e = row
WITH e, row
MATCH (s:Scenario {ag_key: $owner + 's:' + row.scenario_id})
CREATE (s)-[:HAS_EVENT]->(e)

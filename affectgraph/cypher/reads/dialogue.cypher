// The $limit latest messages and observations of the scenario $id, latest first.
CYPHER 25
MATCH (:Scenario {ag_key: $owner + 's:' + $id})-[:HAS_EVENT]->(e)
WHERE e.role IN ['user', 'assistant'] OR e.kind = 'observation'
WITH e ORDER BY e.position DESC LIMIT $limit
RETURN properties(e) AS event

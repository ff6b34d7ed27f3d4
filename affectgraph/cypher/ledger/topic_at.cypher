// The number and the cost of the topic that holds $position in the scenario $id. A cold
// scenario has no topics, and gives its own.
CYPHER 25
MATCH (s:Scenario {ag_key: $owner + 's:' + $id})
OPTIONAL MATCH (s)-[:HAS_TOPIC]->(t) WHERE t.first <= $position <= t.last
RETURN t.number AS number, CASE WHEN t IS NULL THEN s.cost ELSE t.cost END AS cost
LIMIT 1

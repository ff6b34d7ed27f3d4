// The number and the last emotion of the topic that holds $position in the scenario $id. A cold
// scenario has no topics, and gives its own last emotion.
CYPHER 25
MATCH (s:Scenario {ag_key: $owner + 's:' + $id})
OPTIONAL MATCH (s)-[:HAS_TOPIC]->(t) WHERE t.first <= $position <= t.last
RETURN t.number AS number, CASE WHEN t IS NULL THEN s.left ELSE t.last_emotion END AS last_emotion
LIMIT 1

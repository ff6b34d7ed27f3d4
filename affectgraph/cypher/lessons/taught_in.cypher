// The teachings of the scenario $id, hot or cold.
CYPHER 25
MATCH (:Scenario {ag_key: $owner + 's:' + $id})-[:TAUGHT]->(t)
RETURN properties(t) AS teaching ORDER BY t.at, t.uid

// The beliefs of the scenario $id.
CYPHER 25
MATCH (:Scenario {ag_key: $owner + 's:' + $id})-[:BELIEVES]->(b)
RETURN properties(b) AS belief ORDER BY b.at, b.uid

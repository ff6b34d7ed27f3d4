// Lay the emotion chain of each scenario in $ids again, in time order.
CYPHER 25
UNWIND $ids AS id
MATCH (:Scenario {ag_key: $owner + 's:' + id})-[:FELT]->(m:Emotion)
CALL (m) { MATCH (m)-[old:NEXT]->() DELETE old }
WITH id, m ORDER BY m.at, m.position, m.uid
WITH id, collect(m) AS chain
UNWIND range(1, size(chain) - 1) AS i
WITH chain[i - 1] AS a, chain[i] AS b
CREATE (a)-[:NEXT]->(b)

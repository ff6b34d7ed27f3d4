// The edges that join the scenarios in $ids to others of the same problem, the strongest first.
CYPHER 25
UNWIND $ids AS id
MATCH (:Scenario {ag_key: $owner + 's:' + id})-[edge:EMOTION_EDGE]-()
WHERE edge.relation <> 'transition'
WITH DISTINCT edge ORDER BY edge.weight DESC, edge.at LIMIT 200
RETURN edge {.*, source: startNode(edge).uid, target: endNode(edge).uid} AS edge

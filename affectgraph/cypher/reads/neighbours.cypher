// Up to $limit scenarios one edge from $frontier and not in $known, by the strongest edge.
CYPHER 25
UNWIND $frontier AS id
MATCH (:Scenario {ag_key: $owner + 's:' + id})-[e:EMOTION_EDGE]-(other)
WHERE NOT other.uid IN $known
RETURN other.uid AS id, max(e.weight) AS weight ORDER BY weight DESC, id LIMIT $limit

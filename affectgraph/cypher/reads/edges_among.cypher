// The Emotion Edges that join two scenarios of $ids.
CYPHER 25
UNWIND $ids AS id
MATCH (:Scenario {ag_key: $owner + 's:' + id})-[e:EMOTION_EDGE]->(other)
WHERE other.uid IN $ids
RETURN e {.*, source: id, target: other.uid} AS edge

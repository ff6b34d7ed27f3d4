// Whether a scenario that continues $id, directly or not, was resolved.
CYPHER 25
MATCH (s:Scenario {ag_key: $owner + 's:' + $id})
RETURN EXISTS {
  (s)-[:EMOTION_EDGE {relation: 'continues'}]->{1,4}(:Scenario {ending: 'resolved'})
} AS solved

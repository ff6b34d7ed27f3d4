// What may have changed for each scenario in $ids since its file was written.
CYPHER 25
UNWIND $ids AS id
MATCH (s:Scenario {ag_key: $owner + 's:' + id})
RETURN properties(s) AS scenario, COUNT { (s)-[:EMOTION_EDGE]-() } AS edges,
  COLLECT { MATCH (s)<-[:PART_OF]-(child) WHERE NOT child.cold RETURN child.uid } AS hot_children

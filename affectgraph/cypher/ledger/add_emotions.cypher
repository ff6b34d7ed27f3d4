// Attach the emotions in $rows to their scenarios, and join each [earlier, later] pair of ids in
// $chain.
CYPHER 25
CALL () {
  UNWIND $rows AS row
  MATCH (s:Scenario {ag_key: $owner + 's:' + row.scenario_id})
  CREATE (s)-[:FELT]->(m:Emotion)
  SET m = row
}
UNWIND $chain AS pair
MATCH (a:Emotion {ag_key: $owner + pair[0]})
MATCH (b:Emotion {ag_key: $owner + pair[1]})
CREATE (a)-[:NEXT]->(b)

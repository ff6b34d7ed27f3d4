// The scenario $id, with its latest topic, its pending expectations and its open descendants.
CYPHER 25
MATCH (s:Scenario {ag_key: $owner + 's:' + $id})
RETURN properties(s) AS scenario,
  head(COLLECT {
    MATCH (t:Topic {ag_key: s.ag_key + '#' + toString(s.last_topic)}) RETURN properties(t)
  }) AS topic,
  COLLECT {
    MATCH (s)-[:EXPECTS]->(x:Expectation {outcome: 'pending'})
    RETURN properties(x) ORDER BY x.at, x.uid
  } AS expectations,
  COLLECT {
    MATCH (s)<-[:PART_OF]-+(child) WHERE child.closed_at IS NULL AND child.ending = 'unresolved'
    RETURN properties(child) ORDER BY child.last_at DESC, child.uid LIMIT 3
  } AS children

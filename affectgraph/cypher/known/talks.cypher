// The messages of each scenario in $ids, in order.
CYPHER 25
UNWIND $ids AS id
MATCH (s:Scenario {ag_key: $owner + 's:' + id})
RETURN id, s.cold AS cold, coalesce(s.by_turn, false) AS by_turn,
  COLLECT {
    MATCH (s)-[:HAS_EVENT]->(e) WHERE e.kind = 'message'
    RETURN [e.uid, e.at, e.role, e.text, e.source] ORDER BY e.position
  } AS messages

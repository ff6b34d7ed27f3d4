// The messages of each scenario in $ids, in order, with what stays of the erased ones.
CYPHER 25
UNWIND $ids AS id
MATCH (s:Scenario {ag_key: $owner + 's:' + id})
RETURN id, s.cold AS cold, coalesce(s.by_turn, false) AS by_turn,
  COLLECT {
    MATCH (s)-[:HAS_EVENT]->(e) WHERE e.kind IN ['message', 'erased']
    RETURN [e.uid, e.at, e.role, e.text, e.source, e.data] ORDER BY e.position
  } AS messages

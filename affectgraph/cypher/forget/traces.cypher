// The log entries of other scenarios that touched one of $nodes, and the calls that named the
// scenario $id.
CYPHER 25
RETURN
  COLLECT {
    MATCH (l:Signal) WHERE l.ag_key STARTS WITH $owner AND l.scenario_id <> $id
      AND any(node IN l.nodes WHERE node IN $nodes)
    RETURN properties(l)
  } AS entries,
  COLLECT {
    MATCH (:Scenario {ag_key: $owner + 's:' + $id})<-[:EMOTION_EDGE|PART_OF]-(other)
    WITH DISTINCT other
    MATCH (other)-[:HAS_EVENT]->(e) WHERE e.kind IN ['link', 'open']
    RETURN properties(e)
  } AS calls

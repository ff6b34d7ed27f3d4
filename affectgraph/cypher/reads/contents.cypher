// All that belongs to each scenario in $ids, but for beliefs that rest on a denial.
CYPHER 25
UNWIND $ids AS id
MATCH (s:Scenario {ag_key: $owner + 's:' + id})
RETURN properties(s) AS scenario,
  COLLECT {
    MATCH (s)-[:HAS_EVENT]->(e) RETURN e {.*, ag_annotation: null} ORDER BY e.position
  } AS events,
  COLLECT {
    MATCH (s)-[:FELT]->(m) RETURN properties(m) ORDER BY m.at, m.position, m.uid
  } AS emotions,
  COLLECT { MATCH (s)-[:EXPECTS]->(x) RETURN properties(x) ORDER BY x.at, x.uid } AS expectations,
  COLLECT {
    MATCH (s)-[:HAS_SEGMENT]->(g:Segment) WHERE $segments
    RETURN g {
      .scenario_id, .number, .started_at, .ended_at, .turns, .moments, .vectors, .project, .topic,
      ag_terms: coalesce(g.ag_terms, g.growing_terms)
    }
    ORDER BY g.number
  } AS segments,
  COLLECT { MATCH (s)-[:HAS_TOPIC]->(t) RETURN properties(t) ORDER BY t.number } AS topics,
  COLLECT {
    MATCH (s)-[e:EMOTION_EDGE]-()
    LET edge = e {.*, source: startNode(e).uid, target: endNode(e).uid}
    RETURN edge ORDER BY edge.at, edge.source, edge.target, edge.relation
  } AS edges,
  COLLECT {
    MATCH (s)-[:BELIEVES]->(b) WHERE NOT b.denial RETURN properties(b) ORDER BY b.at, b.uid
  } AS beliefs,
  COLLECT { MATCH (s)-[:RULED]->(v) RETURN properties(v) ORDER BY v.number } AS verdicts,
  COLLECT { MATCH (s)-[:TAUGHT]->(t) RETURN properties(t) ORDER BY t.at, t.uid } AS teachings

// Each scenario in $ids, with its topics, the gap of its worst emotion, and the first fix in the
// scenarios that continue it.
CYPHER 25
UNWIND $ids AS id
MATCH (s:Scenario {ag_key: $owner + 's:' + id})
RETURN properties(s) AS scenario,
  COLLECT { MATCH (s)-[:HAS_TOPIC]->(t) RETURN properties(t) ORDER BY t.number } AS topics,
  head(COLLECT {
    MATCH (s)-[:FELT]->(m) WHERE m.valence < 0
    RETURN m.gap ORDER BY m.whose DESC, m.valence, m.uid LIMIT 1
  }) AS gap,
  head(COLLECT {
    MATCH (s)-[:EMOTION_EDGE {relation: 'continues'}]->{1,3}(:Scenario)-[:HAS_TOPIC]->(t)
    WHERE t.fix IS NOT NULL
    RETURN t.fix ORDER BY t.started_at, t.ag_key LIMIT 1
  }) AS later_fix

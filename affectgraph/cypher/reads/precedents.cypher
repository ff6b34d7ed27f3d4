// For each scenario in $ids: its worst emotion, and what came just before the good feeling that
// followed, there or in a scenario that continues it.
CYPHER 25
UNWIND $ids AS id
MATCH (s:Scenario {ag_key: $owner + 's:' + id})
LET worst = head(COLLECT {
  MATCH (s)-[:FELT]->(m) WHERE m.valence < 0
  RETURN m ORDER BY m.whose DESC, m.valence, m.uid LIMIT 1
})
RETURN properties(s) AS scenario, worst.gap AS gap,
  head(COLLECT {
    MATCH (s)-[:EMOTION_EDGE {relation: 'continues'}]->{0,3}(later:Scenario)-[:FELT]->(good)
    WHERE good.valence > 0 AND good.label <> 'anticipation'
      AND (worst IS NULL OR good.at > worst.at OR (later = s AND good.position > worst.position))
    WITH later, good ORDER BY good.whose DESC, good.at, good.uid LIMIT 1
    MATCH (later)-[:HAS_EVENT]->(e)
    WHERE e.position <= good.position AND e.text <> ''
      AND (e.role = 'assistant' OR e.kind IN ['transition', 'feel'] OR e.position = good.position)
    RETURN left(e.text, 2000)
    ORDER BY e.role IS NOT NULL AND e.role <> 'assistant', e.position DESC LIMIT 1
  }) AS ended_by

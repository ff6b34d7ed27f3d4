// How much the user has, hot and cold. No parameters.
CYPHER 25
CALL () {
  MATCH (s:Scenario) WHERE s.ag_key STARTS WITH $owner
  RETURN sum(toInteger(NOT s.cold)) AS hot_scenarios, sum(toInteger(s.cold)) AS cold_scenarios,
    sum(toInteger(s.pinned)) AS pinned, sum(coalesce(s.cold_bytes, 0)) AS cold_bytes,
    sum(COUNT { (s)-[:HAS_EVENT]->() }) AS hot_events,
    sum(coalesce(size(s.seen), 0)) / 8 AS cold_events,
    sum(toInteger(s.noted > 0)) AS notes,
    sum(COUNT { (s)-[:FELT]->() }) AS hot_emotions,
    sum(COUNT { (s)-[:EMOTION_EDGE]->() }) AS edges
}
RETURN *

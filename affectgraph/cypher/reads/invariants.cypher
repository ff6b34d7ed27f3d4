// Count the violations of each of the graph's invariants. No parameters.
CYPHER 25
CALL () {
  MATCH (s:Scenario) WHERE s.ag_key STARTS WITH $owner
  LET emotions = COUNT { (s)-[:FELT]->() }
  UNWIND [
    ['a scenario is not in exactly its own domain',
      [(s)-[:IN_DOMAIN]->(d) | d.name] <> [s.domain]],
    ['a state is missing or out of range',
      s.mood IS NULL OR any(value IN s.mood[0..8] WHERE NOT 0 <= value <= 1)],
    ['an emotion chain is broken',
      emotions > 0 AND COUNT { (s)-[:FELT]->()-[:NEXT]->() } <> emotions - 1],
    ['events are missing or doubled',
      NOT s.cold AND NOT s.tally CONTAINS '"events": ' + COUNT { (s)-[:HAS_EVENT]->() } + ','],
    ['a cold scenario has hot data, or no file',
      s.cold AND (s.cold_file IS NULL OR EXISTS { (s)-[:HAS_EVENT|FELT|EXPECTS]->() })],
    ['parents form a cycle', EXISTS { (s)-[:PART_OF]->+(s) }],
    ['an edge crosses to another user',
      EXISTS { (s)-[:EMOTION_EDGE|PART_OF]-(other) WHERE other.ag_user <> $user }]
  ] AS test
  FILTER test[1]
  RETURN test[0] AS violation, s.uid AS id
  UNION ALL
  MATCH (e:Event) WHERE e.ag_key STARTS WITH $owner AND e.scenario_id IS NOT NULL
    AND NOT EXISTS { ()-[:HAS_EVENT]->(e) }
  RETURN 'an event has no scenario' AS violation, e.uid AS id
}
RETURN violation, count(*) AS count, min(id) AS example

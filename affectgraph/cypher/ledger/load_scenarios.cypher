// The scenarios in $ids, each with its latest segment and topic, and its pending expectations.
CYPHER 25
UNWIND $ids AS id
MATCH (s:Scenario {ag_key: $owner + 's:' + id})
RETURN properties(s) AS scenario,
  head(COLLECT {
    MATCH (g:Segment {ag_key: s.ag_key + '#' + toString(s.last_segment)})
    RETURN g {
      .scenario_id, .number, .started_at, .ended_at, .turns, .moments, .vectors,
      ag_terms: coalesce(g.ag_terms, g.growing_terms)
    }
  }) AS segment,
  head(COLLECT {
    MATCH (t:Topic {ag_key: s.ag_key + '#' + toString(s.last_topic)}) RETURN properties(t)
  }) AS topic,
  COLLECT {
    MATCH (s)-[:EXPECTS]->(x:Expectation {outcome: 'pending'})
    RETURN properties(x) ORDER BY x.at, x.uid
  } AS expectations

// Take the user's write lock. Returns the persona, the domains, which of the event ids in $events are
// stored already, and the $scenarios, each with its latest segment and topic and its pending
// expectations.
CYPHER 25
MERGE (p:Persona {ag_key: $owner})
SET p.ag_user = $user, p.writes = coalesce(p.writes, 0) + 1
WITH p
RETURN properties(p) AS persona,
  COLLECT { MATCH (d:Domain) WHERE d.ag_key STARTS WITH $owner RETURN properties(d) } AS domains,
  COLLECT { UNWIND $events AS id MATCH (:Event {ag_key: $owner + id}) RETURN id } AS seen,
  COLLECT {
    UNWIND $scenarios AS id
    MATCH (s:Scenario {ag_key: $owner + 's:' + id})
    OPTIONAL MATCH (g:Segment {ag_key: s.ag_key + '#' + toString(s.last_segment)})
    OPTIONAL MATCH (t:Topic {ag_key: s.ag_key + '#' + toString(s.last_topic)})
    RETURN [
      properties(s),
      g {
        .scenario_id, .number, .started_at, .ended_at, .turns, .moments, .vectors, .project, .topic,
        ag_terms: coalesce(g.ag_terms, g.growing_terms)
      },
      properties(t),
      COLLECT {
        MATCH (s)-[:EXPECTS]->(x:Expectation {outcome: 'pending'})
        RETURN properties(x) ORDER BY x.at, x.uid
      }
    ]
  } AS scenarios

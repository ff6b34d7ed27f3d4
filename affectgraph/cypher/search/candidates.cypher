// Candidate segments, grouped by scenario, with how often each of $terms occurs. They come from
// keywords ($lucene), from $vector, from the strongest emotions of $labels, and from the $recent
// latest between $from and $to; each source has a limit, and one of 0 turns it off. The growing
// segment is always one. $since and $until filter them all. They come in one row, as the driver is
// slow over many.
// Neo4j 2026.01 fails if a SEARCH has the same variable as another part of its UNION.
CYPHER 25
CALL () {
  MATCH (:Persona {ag_key: $owner})-[:GROWING]->(g)
  RETURN g
  UNION ALL
  MATCH (g:Segment {ag_user: $user}) USING INDEX SEEK g:Segment(ag_user, ended_at)
  WHERE $from <= g.ended_at < $to
  RETURN g ORDER BY g.ag_user DESC, g.ended_at DESC LIMIT $recent
  UNION ALL
  FILTER $by_keyword > 0
  LET asked = CASE WHEN COUNT { (:Segment) } <= $lucene.few_others
    THEN $lucene.not_others ELSE $lucene.own END
  CALL db.index.fulltext.queryNodes('ag_segment_terms', asked, {limit: $by_keyword})
  YIELD node, score WHERE score > 0 AND node.ag_user = $user
  RETURN node AS g
  UNION ALL
  UNWIND $vectors AS vector
  MATCH (near:Segment)
    SEARCH near IN (
      VECTOR INDEX ag_segment_vector_WIDTH FOR vector
      WHERE near.ag_user = $user AND near.ended_at >= $since AND near.ended_at < $to_vector
      LIMIT $by_vector
    )
  RETURN near AS g
  UNION ALL
  UNWIND $labels AS label
  CALL (label) {
    MATCH (m:Emotion {ag_label: $owner + label}) USING INDEX SEEK m:Emotion(ag_label, strength)
    WHERE m.strength > 0
    RETURN m ORDER BY m.ag_label DESC, m.strength DESC LIMIT $by_feeling
  }
  MATCH (g:Segment {ag_key: $owner + 's:' + m.scenario_id + '#' + toString(m.segment)})
  RETURN g
}
WITH DISTINCT g
WHERE g.ended_at >= $since AND g.started_at < $until
MATCH (s:Scenario)-[:HAS_SEGMENT]->(g)
LET terms = coalesce(g.ag_terms, g.growing_terms)
WITH s, collect([
  g.number, size(terms), [term IN $terms | size(split(terms, term)) - 1], g.moments, g.vectors,
  g.topic IS NOT NULL
]) AS segments
RETURN collect(s {.opened_at, .last_at, .ending, .tally, .type, id: s.uid, segments}) AS scenarios

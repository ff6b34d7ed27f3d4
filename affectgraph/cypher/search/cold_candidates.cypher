// As search/candidates, over the stubs of cold scenarios. Their emotions are not in the graph, so
// only $lucene can ask for a feeling.
// Neo4j 2026.01 fails if a SEARCH has the same variable as another part of its UNION.
CYPHER 25
CALL () {
  MATCH (g:Stub {ag_user: $user}) USING INDEX SEEK g:Stub(ag_user, ended_at)
  WHERE $from <= g.ended_at < $to
  RETURN g ORDER BY g.ag_user DESC, g.ended_at DESC LIMIT $recent
  UNION ALL
  FILTER $by_keyword > 0
  CALL db.index.fulltext.queryNodes('ag_stub_terms', $lucene.own, {limit: $by_keyword})
  YIELD node, score WHERE score > 0
  RETURN node AS g
  UNION ALL
  UNWIND $vectors AS vector
  MATCH (near:Stub)
    SEARCH near IN (
      VECTOR INDEX ag_stub_vector_WIDTH FOR vector
      WHERE near.ag_user = $user AND near.ended_at >= $since AND near.ended_at < $to_vector
      LIMIT $by_vector
    )
  RETURN near AS g
}
WITH DISTINCT g
WHERE g.ended_at >= $since AND g.started_at < $until
MATCH (s:Scenario)-[:HAS_SEGMENT]->(g)
LET terms = g.ag_terms
WITH s, collect([
  g.number, size(terms), [term IN $terms | size(split(terms, term)) - 1], g.moments, g.vectors,
  g.topic IS NOT NULL
]) AS segments
RETURN collect(s {.opened_at, .last_at, .ending, .tally, .type, id: s.uid, segments}) AS scenarios

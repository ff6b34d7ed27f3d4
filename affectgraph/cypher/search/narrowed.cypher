// As search/candidates, for a query with filters or an order. Each of $sources gives up to $pool
// segments that pass: those of $ids, the latest, the oldest, the best by $lucene or $vector, or the
// stubs. Of those, $most are kept: those that hold the most of $terms, then the oldest or newest
// as $direction is 1 or -1. Stubs pass only if $cold.
CYPHER 25
UNWIND $sources AS source
CALL (source) {
  CALL (source) {
    WHEN source = 'ids' THEN
      UNWIND $ids AS id
      MATCH (:Scenario {ag_key: $owner + 's:' + id})-[:HAS_SEGMENT]->(g)
      RETURN g
    WHEN source = 'latest' THEN
      MATCH (g:Segment {ag_user: $user}) USING INDEX SEEK g:Segment(ag_user, ended_at)
      WHERE g.ended_at >= $since
      RETURN g ORDER BY g.ag_user DESC, g.ended_at DESC
    WHEN source = 'oldest' THEN
      MATCH (g:Segment {ag_user: $user}) USING INDEX SEEK g:Segment(ag_user, ended_at)
      WHERE g.ended_at >= $since
      RETURN g ORDER BY g.ag_user, g.ended_at
    WHEN source = 'keywords' THEN
      CALL db.index.fulltext.queryNodes('ag_segment_terms', $lucene, {limit: $pool})
      YIELD node, score WHERE score > 0 AND node.ag_user = $user
      RETURN node AS g
    WHEN source = 'vector' THEN
      MATCH (near:Segment)
        SEARCH near IN (
          VECTOR INDEX ag_segment_vector_WIDTH FOR $vector WHERE near.ag_user = $user LIMIT $most
        )
      RETURN near AS g
    ELSE
      MATCH (g:Stub {ag_user: $user}) WHERE g.ended_at >= $since
      RETURN g
  }
  MATCH (s:Scenario)-[:HAS_SEGMENT]->(g)
  WHERE g.ended_at >= $since AND g.started_at < $until
    AND ($cold OR NOT s.cold) AND NOT s.uid IN $exclude
    AND ($domain IS NULL OR s.domain = $domain)
    AND ($client IS NULL OR s.client = $client)
    AND ($endings IS NULL OR s.ending IN $endings)
    AND ($file IS NULL OR any(file IN s.files WHERE '/' + file ENDS WITH $file))
    AND ($projects IS NULL OR coalesce(g.project, s.project, '') IN $projects)
  RETURN s, g LIMIT $pool
}
WITH DISTINCT s, g
LET terms = coalesce(g.ag_terms, g.growing_terms)
WITH s, g, terms, size([term IN $terms WHERE terms CONTAINS term]) AS held,
  coalesce(vector.similarity.cosine(coalesce(g.ag_vector_WIDTH, g.growing_vector), $vector), 0.0)
    AS near
ORDER BY held + round(near * $by_nearness) DESC,
  any(label IN $felt WHERE terms CONTAINS label) DESC, $direction * g.started_at, g.ag_key
LIMIT $most
WITH s, collect([
  g.number, size(terms), [term IN $terms | size(split(terms, term)) - 1], g.moments, g.vectors,
  g.topic IS NOT NULL
]) AS segments
RETURN collect(s {.opened_at, .last_at, .ending, .tally, .type, id: s.uid, segments}) AS scenarios

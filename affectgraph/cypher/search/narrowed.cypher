// As search/candidates, for a query with filters or an order: every scenario is tested before any
// is cut. With $ids, only those are. $most segments are kept: those that hold the most of $terms,
// then the oldest or newest as $direction is 1 or -1. Stubs count too if $cold.
CYPHER 25
CALL () {
  MATCH (s:Scenario {ag_user: $user})
  WHERE s.last_at >= CASE WHEN $ids IS NULL THEN $since ELSE Infinity END
  RETURN s
  UNION ALL
  UNWIND coalesce($ids, []) AS id
  MATCH (s:Scenario {ag_key: $owner + 's:' + id})
  RETURN s
}
FILTER ($cold OR NOT s.cold) AND NOT s.uid IN $exclude
  AND ($domain IS NULL OR s.domain = $domain)
  AND ($client IS NULL OR s.client = $client)
  AND ($endings IS NULL OR s.ending IN $endings)
  AND ($file IS NULL OR any(file IN s.files WHERE '/' + file ENDS WITH $file))
MATCH (s)-[:HAS_SEGMENT]->(g) WHERE g.ended_at >= $since AND g.started_at < $until
  AND ($projects IS NULL OR coalesce(g.project, s.project, '') IN $projects)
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

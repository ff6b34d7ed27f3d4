// Troubled topics that ended by $now and are like a request: from the scenarios whose segments best
// match $lucene or $vector, but for $exclude. Unless $projects is null, they are from those,
// where '' is none. Returns how many topics were looked at, how many hold each of $words, and the
// $limit that share the most.
CYPHER 25
CALL () {
  MATCH (:Persona {ag_key: $owner})-[:GROWING]->(g)
  RETURN g
  UNION ALL
  LET asked = CASE WHEN COUNT { (:Segment) } <= $lucene.few_others
    THEN $lucene.not_others ELSE $lucene.own END
  CALL db.index.fulltext.queryNodes('ag_segment_terms', asked, {limit: $each})
  YIELD node, score WHERE score > 0 AND node.ag_user = $user
  RETURN node AS g
  UNION ALL
  MATCH (near:Segment)
    SEARCH near IN (
      VECTOR INDEX ag_segment_vector_WIDTH FOR $vector WHERE near.ag_user = $user LIMIT $each
    )
  RETURN near AS g
}
MATCH (s:Scenario)-[:HAS_SEGMENT]->(g)
WITH DISTINCT s
FILTER s.uid <> $exclude
MATCH (s)-[:HAS_TOPIC]->(t) WHERE t.ended_at <= $now
  AND ($projects IS NULL OR coalesce(t.project, s.project, '') IN $projects)
LET words = t.words
WITH collect({s: s, t: t, shared: [i IN range(0, size($words) - 1) WHERE words CONTAINS $words[i]]})
  AS found
LET holding = [i IN range(0, size($words) - 1) | size([one IN found WHERE i IN one.shared])]
RETURN size(found) AS total, holding, COLLECT {
  UNWIND found AS one
  WITH one.s AS s, one.t AS t, one.shared AS shared WHERE t.gap IS NOT NULL AND shared <> []
  ORDER BY reduce(sum = 0.0, i IN shared | sum + 1.0 / holding[i]) DESC, t.ended_at DESC, t.ag_key
  LIMIT $limit
  RETURN [
    t.scenario_id, coalesce(nullIf(t.title, ''), s.title), t.started_at,
    CASE WHEN 'ending' IN s.corrected THEN s.ending ELSE t.ending END, t.vector, shared,
    t.gap, t.trouble, t.overcome, t.fix,
    head(COLLECT {
      MATCH (s)-[e:EMOTION_EDGE {relation: 'continues', source_topic: t.number}]->(next)
        -[:HAS_TOPIC]->(later {number: e.target_topic})
      WHERE later.fix IS NOT NULL AND later.ended_at <= $now AND e.weight >= 0.5
        AND ($projects IS NULL OR coalesce(later.project, next.project, '') IN $projects)
      RETURN later.fix ORDER BY later.started_at, later.ag_key LIMIT 1
    })
  ]
} AS topics

// The events that hold one of the lower-case $literals, the latest first, by $now. They are looked
// for in the growing segment's scenario, and in those of the $each segments that best match $lucene.
CYPHER 25
CALL () {
  MATCH (:Persona {ag_key: $owner})-[:GROWING]->(g)
  RETURN g
  UNION ALL
  CALL db.index.fulltext.queryNodes('ag_segment_terms', $lucene, {limit: $each})
  YIELD node WHERE node.ag_user = $user
  RETURN node AS g
}
MATCH (s:Scenario)-[:HAS_SEGMENT]->(g)
WITH s, min(g.started_at) AS since, max(g.ended_at) AS until
MATCH (s)-[:HAS_EVENT]->(e)
WHERE since <= e.at <= until AND e.at <= $now AND e.kind = 'message'
LET text = toLower(e.text)
FILTER any(literal IN $literals WHERE text CONTAINS literal)
RETURN e {.uid, .scenario_id, .at, .position, .role, .text, .data} AS event
ORDER BY e.at DESC, e.uid LIMIT $limit

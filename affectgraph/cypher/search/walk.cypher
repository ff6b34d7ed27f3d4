// The paths along Emotion Edges from each scenario in $ids: three edges onward, or one back. An edge
// counts by its weight, and by how near its feeling lies to $feeling (valence, arousal), if one is
// asked for. Edges never leave a user's own scenarios.
CYPHER 25
UNWIND $ids AS id
MATCH (s:Scenario {ag_key: $owner + 's:' + id})
CALL (s) {
  MATCH (s)-[edges:EMOTION_EDGE WHERE edges.relation <> 'transition']->{1,3}(other)
  RETURN edges, other, true AS onward LIMIT 48
  UNION ALL
  MATCH (s)<-[edge:EMOTION_EDGE WHERE edge.relation <> 'transition']-(other)
  RETURN [edge] AS edges, other, false AS onward LIMIT 16
}
FILTER other <> s
LET first = edges[0]
LET fit = CASE WHEN $feeling IS NULL THEN 0.0 ELSE exp(
  -2.0 * (first.valence - $feeling[0]) ^ 2 - 2.0 * (first.arousal - $feeling[1]) ^ 2
) END
RETURN collect({
  start: id, end: other.uid, onward: onward, fit: fit,
  strength: reduce(product = 1.0, edge IN edges | product * edge.weight),
  edges: [edge IN edges | edge {.*, source: startNode(edge).uid, target: endNode(edge).uid}]
}) AS paths

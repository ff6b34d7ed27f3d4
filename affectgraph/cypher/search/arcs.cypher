// For each scenario in $ids, its best path from an emotion of $first_labels to a later one of
// $last_labels: along its own chain, or across an Emotion Edge, which counts by its weight and as
// $across says for its relation. $first and $last weigh the labels of a mix.
CYPHER 25
UNWIND $ids AS id
MATCH (s:Scenario {ag_key: $owner + 's:' + id})
CALL (s) {
  CALL (s) {
    MATCH (s)-[:FELT]->(a:Emotion) WHERE a.label IN $first_labels
    MATCH (a)-[:NEXT]->{1,40}(b:Emotion) WHERE b.label IN $last_labels
    RETURN a, b, 1.0 AS carried
    UNION ALL
    MATCH (s)-[edge:EMOTION_EDGE]-() WHERE $across[edge.relation] > 0
    WITH edge ORDER BY edge.at DESC LIMIT 8
    LET earlier = startNode(edge), later = endNode(edge)
    MATCH (earlier)-[:FELT]->(a:Emotion) WHERE a.label IN $first_labels
    MATCH (later)-[:FELT]->(b:Emotion) WHERE b.label IN $last_labels AND b.at >= a.at
    RETURN a, b, $across[edge.relation] * sqrt(edge.weight) * CASE later WHEN s THEN 1.0 ELSE 0.9 END
      AS carried
  }
  LET from = a.mix, to = b.mix
  LET fit = carried * sqrt(
    reduce(sum = 0.0, i IN range(0, size(from) - 1) | sum + from[i] * $first[i]) *
    CASE a.whose WHEN 'user' THEN 1.0 ELSE $agent END *
    reduce(sum = 0.0, i IN range(0, size(to) - 1) | sum + to[i] * $last[i]) *
    CASE b.whose WHEN 'user' THEN 1.0 ELSE $agent END
  )
  RETURN fit, [a.uid, b.uid] AS ends ORDER BY fit DESC, ends LIMIT 1
}
RETURN id, fit, ends

// What to show for each of $hits (id, positions, ends): the events at those positions, each with
// the turn before it; the emotion chain around the first of them and at the `ends` of a matched arc;
// the topics; and the edges in and out.
CYPHER 25
UNWIND $hits AS hit
MATCH (s:Scenario {ag_key: $owner + 's:' + hit.id})
RETURN properties(s) AS scenario,
  COLLECT {
    MATCH (s)-[:HAS_EVENT]->(e) WHERE e.position IN hit.positions
    RETURN e {.*, ag_annotation: null, text: left(e.text, 6000), before: head(COLLECT {
      MATCH (s)-[:HAS_EVENT]->(b)
      WHERE b.position < e.position AND b.kind = 'message' AND b.role <> 'tool'
      WITH b ORDER BY b.position DESC LIMIT 1
      RETURN b {.uid, .at, .role, text: left(b.text, 3000)}
    })}
    ORDER BY e.position
  } AS events,
  COLLECT {
    CALL (s, hit) {
      MATCH (s)-[:FELT]->(anchor)
      WITH anchor ORDER BY abs(anchor.position - hit.positions[0]), anchor.uid LIMIT 1
      MATCH (anchor)-[:NEXT]-{0,2}(m)
      RETURN m
      UNION
      MATCH (s)-[:FELT]->(m) WHERE m.position IN hit.positions OR NOT EXISTS { (m)-[:NEXT]->() }
      RETURN m
      UNION
      UNWIND hit.ends AS id
      MATCH (m:Emotion {ag_key: $owner + id})
      RETURN m
    }
    RETURN properties(m)
    ORDER BY m.at, m.position, m.uid
  } AS path,
  COLLECT {
    MATCH (s)-[:HAS_TOPIC]->(t)
    RETURN t {
      .scenario_id, .number, .title, .first, .last, .started_at, .ended_at, .ending, .gap, .fix,
      .project, .summary
    } ORDER BY t.number
  } AS topics,
  COLLECT {
    MATCH (s)-[edge:EMOTION_EDGE]-(other)
    RETURN edge {
      .relation, .label, .weight, .reason, scenario_id: other.uid, title: other.title,
      ending: other.ending, outgoing: startNode(edge) = s
    }
    ORDER BY edge.weight DESC, other.uid, edge.relation LIMIT 6
  } AS edges

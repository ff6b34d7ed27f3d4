// Create or update the segments in $rows (segment, vector). One with `growing_terms` stays out of
// the full-text and vector indexes, as changing those would take most of a small write's time.
// Searches reach it from the persona. It is indexed when another is saved, so a user has one at most.
CYPHER 25
FILTER size($rows) > 0
MATCH (p:Persona {ag_key: $owner})
CALL (p) {
  MATCH (p)-[link:GROWING]->(g)
  WHERE none(row IN $rows WHERE row.segment.ag_key = g.ag_key AND row.segment.ag_owner IS NULL)
  LET vector = g.growing_vector
  DELETE link
  SET g.ag_owner = $owner, g.ag_terms = g.growing_terms
  REMOVE g.growing_terms, g.growing_vector
  WITH g, vector WHERE vector IS NOT NULL
  CALL db.create.setNodeVectorProperty(g, 'ag_vector_WIDTH', vector)
}
UNWIND $rows AS row
MATCH (s:Scenario {ag_key: $owner + 's:' + row.segment.scenario_id})
MERGE (g:Segment {ag_key: row.segment.ag_key})
SET g += row.segment
REMOVE g.ag_vector_WIDTH
MERGE (s)-[:HAS_SEGMENT]->(g)
CALL (p, g) { FILTER g.ag_owner IS NULL MERGE (p)-[:GROWING]->(g) }
WITH g, row WHERE row.vector IS NOT NULL
CALL db.create.setNodeVectorProperty(g, 'ag_vector_WIDTH', row.vector)

// Attach the stub segments in $rows (segment, vector).
CYPHER 25
UNWIND $rows AS row
MATCH (s:Scenario {ag_key: $owner + 's:' + row.segment.scenario_id})
CREATE (s)-[:HAS_SEGMENT]->(g:Stub)
SET g = row.segment
WITH g, row WHERE row.vector IS NOT NULL
CALL db.create.setNodeVectorProperty(g, 'ag_vector_WIDTH', row.vector)

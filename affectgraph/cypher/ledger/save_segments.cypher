// Create or update the segments in $rows (segment, vector).
CYPHER 25
UNWIND $rows AS row
MATCH (s:Scenario {ag_key: $owner + 's:' + row.segment.scenario_id})
MERGE (g:Segment {ag_key: row.segment.ag_key})
SET g += row.segment
MERGE (s)-[:HAS_SEGMENT]->(g)
WITH g, row WHERE row.vector IS NOT NULL
CALL db.create.setNodeVectorProperty(g, 'ag_vector_WIDTH', row.vector)

// The vector indexes for one width, hot and cold. No parameters.
// Neo4j 2026.01 does not know the newer `vector.quantization.type`.
CYPHER 25
CREATE VECTOR INDEX ag_segment_vector_WIDTH IF NOT EXISTS
FOR (n:Segment) ON n.ag_vector_WIDTH WITH [n.ag_user, n.ended_at]
OPTIONS {indexConfig: {
  `vector.dimensions`: WIDTH,
  `vector.similarity_function`: 'cosine',
  `vector.quantization.enabled`: false
}};
CYPHER 25
CREATE VECTOR INDEX ag_stub_vector_WIDTH IF NOT EXISTS
FOR (n:Stub) ON n.ag_vector_WIDTH WITH [n.ag_user, n.ended_at]
OPTIONS {indexConfig: {
  `vector.dimensions`: WIDTH,
  `vector.similarity_function`: 'cosine',
  `vector.quantization.enabled`: false
}};

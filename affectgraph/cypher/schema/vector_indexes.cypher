// The vector indexes for one width, hot and cold. No parameters.
CYPHER 25
CREATE VECTOR INDEX ag_segment_vector_WIDTH IF NOT EXISTS
FOR (n:Segment) ON n.ag_vector_WIDTH WITH [n.ag_user, n.ended_at]
OPTIONS {indexConfig: {
  `vector.dimensions`: WIDTH,
  `vector.similarity_function`: 'cosine',
  `vector.quantization.type`: 'none'
}};
CYPHER 25
CREATE VECTOR INDEX ag_stub_vector_WIDTH IF NOT EXISTS
FOR (n:Stub) ON n.ag_vector_WIDTH WITH [n.ag_user, n.ended_at]
OPTIONS {indexConfig: {
  `vector.dimensions`: WIDTH,
  `vector.similarity_function`: 'cosine',
  `vector.quantization.type`: 'none'
}};

// Every teaching's id, stamp and project, oldest first, and every note. They come in one row, as
// the driver is slow over many. No parameters.
CYPHER 25
RETURN
  COLLECT {
    MATCH (t:Teaching) WHERE t.ag_key STARTS WITH $owner
    OPTIONAL MATCH (s:Scenario)-[:TAUGHT]->(t)
    RETURN [t.uid, t.ag_stamp, coalesce(t.project, s.project)] ORDER BY t.at, t.uid
  } AS teachings,
  COLLECT {
    MATCH (n:LessonNote) WHERE n.ag_key STARTS WITH $owner RETURN properties(n) ORDER BY n.uid
  } AS notes

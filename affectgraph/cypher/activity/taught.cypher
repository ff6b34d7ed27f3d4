// The activity of each scenario whose tool calls teach something, with its project, the latest
// first. They come in one row, as the driver is slow over many. No parameters.
CYPHER 25
RETURN COLLECT {
  MATCH (s:Scenario {ag_teaching: $owner})
  RETURN [s.project, s.last_at, s.activity] ORDER BY s.last_at DESC, s.uid
} AS scenarios

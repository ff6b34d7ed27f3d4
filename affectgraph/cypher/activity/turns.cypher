// The turns of the scenarios in $ids, in order, with only what says what was said and done. A call
// is left out if its tool is one of the $readers.
CYPHER 25
UNWIND $ids AS id
MATCH (s:Scenario {ag_key: $owner + 's:' + id})
RETURN id, s.cold AS cold, COLLECT {
  MATCH (s)-[:HAS_EVENT]->(e)
  WHERE e.kind IN ['message', 'rejection', 'interrupt'] AND NOT coalesce(e.name, '') IN $readers
  RETURN e {
    .uid, .scenario_id, .kind, .at, .position, .role, .name, .is_error, .target, .data, .project,
    .branch, .reading, text: left(e.text, 6000)
  } ORDER BY e.position
} AS events

// The topics that the scenario $id might take up: those that began before $until, in the 300
// scenarios that were opened last before it. They are in one of $projects, where '' is none.
CYPHER 25
MATCH (own:Scenario {ag_key: $owner + 's:' + $id})
MATCH (s:Scenario {ag_user: $user})
WHERE s.last_at >= 0 AND s.opened_at < own.opened_at AND coalesce(s.project, '') IN $projects
WITH s ORDER BY s.opened_at DESC, s.uid LIMIT 300
MATCH (s)-[:HAS_TOPIC]->(t)
WHERE t.turns > 0 AND t.started_at < $until AND coalesce(t.project, s.project, '') IN $projects
WITH t ORDER BY t.started_at DESC, t.ag_key
RETURN collect(t {
  .scenario_id, .number, .title, .summary, .first, .last, .started_at, .ended_at, .ending, .words,
  .vector
}) AS topics

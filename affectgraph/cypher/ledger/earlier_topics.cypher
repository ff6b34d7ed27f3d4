// The topics that a new one in the scenario $id might continue: of the 500 scenarios last active
// between $since and $at, those in $project or in none. Returns how many there are, how many hold
// each of $words, and the 30 that share the most and rarest, or else are the latest.
CYPHER 25
MATCH (s:Scenario {ag_user: $user}) USING INDEX SEEK s:Scenario(ag_user, last_at)
WHERE $since <= s.last_at <= $at AND s.uid <> $id
WITH s ORDER BY s.ag_user DESC, s.last_at DESC LIMIT 500
MATCH (s)-[:HAS_TOPIC]->(t) WHERE t.turns > 0
  AND ($project IS NULL OR coalesce(t.project, s.project, $project) = $project)
LET words = t.words
WITH s, t, [i IN range(0, size($words) - 1) WHERE words CONTAINS $words[i]] AS shared
WITH collect({s: s, t: t, shared: shared}) AS found, collect(t.ended_at) AS ends
LET holding = [i IN range(0, size($words) - 1) | size([one IN found WHERE i IN one.shared])]
RETURN size(found) AS total, holding, COLLECT {
  UNWIND found AS one
  WITH one.s AS s, one.t AS t, one.shared AS shared
  ORDER BY reduce(sum = 0.0, i IN shared | sum + 1.0 / holding[i]) DESC, t.ended_at DESC, t.ag_key
  LIMIT 30
  RETURN [
    t.scenario_id, t.number, t.title, t.ending, t.ended_at, coalesce(t.gist, t.vector), t.cost,
    shared, s.branch, size([end IN ends WHERE end > t.ended_at])
  ]
} AS topics

// The scenarios, latest first, that were active between $since and $until, in one of the
// $projects if that is not null. Each comes with its troubled topics, the scenarios that
// it continues, and whether one that continues it by $until was resolved.
CYPHER 25
MATCH (s:Scenario {ag_user: $user}) USING INDEX SEEK s:Scenario(ag_user, last_at)
WHERE s.last_at >= $since AND s.opened_at < $until
  AND ($projects IS NULL OR coalesce(s.project, '') IN $projects)
WITH s ORDER BY s.ag_user DESC, s.last_at DESC
RETURN properties(s) AS scenario,
  COLLECT {
    MATCH (s)-[:HAS_TOPIC]->(t) WHERE t.gap IS NOT NULL AND ($projects IS NULL OR t.project IS NULL)
    RETURN properties(t) ORDER BY t.number
  } AS topics,
  COLLECT {
    MATCH (earlier)-[e:EMOTION_EDGE {relation: 'continues'}]->(s) WHERE e.weight >= $least_weight
    RETURN earlier.uid
  } AS continues,
  EXISTS {
    (s)-[:EMOTION_EDGE {relation: 'continues'}]->{1,4}(later:Scenario {ending: 'resolved'})
    WHERE later.last_at <= $until
  } AS solved_later

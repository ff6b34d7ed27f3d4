// The $limit latest scenarios that were active between $since and $until, in the project whose name
// ends with $project if that is not null. Each comes with its troubled topics, the scenarios that
// it continues, and whether one that continues it by $until was resolved.
CYPHER 25
MATCH (s:Scenario {ag_user: $user}) USING INDEX SEEK s:Scenario(ag_user, last_at)
WHERE s.last_at >= $since AND s.opened_at < $until
  AND ($project IS NULL OR '/' + toLower(replace(s.project, '\\', '/')) ENDS WITH $project)
WITH s ORDER BY s.ag_user DESC, s.last_at DESC LIMIT $limit
RETURN properties(s) AS scenario,
  COLLECT {
    MATCH (s)-[:HAS_TOPIC]->(t) WHERE t.gap IS NOT NULL RETURN properties(t) ORDER BY t.number
  } AS topics,
  COLLECT {
    MATCH (earlier)-[e:EMOTION_EDGE {relation: 'continues'}]->(s) WHERE e.weight >= $least_weight
    RETURN earlier.uid
  } AS continues,
  EXISTS {
    (s)-[:EMOTION_EDGE {relation: 'continues'}]->{1,4}(later:Scenario {ending: 'resolved'})
    WHERE later.last_at <= $until
  } AS solved_later

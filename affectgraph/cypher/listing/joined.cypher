// The pairs of scenarios that are about one problem, in $project unless that is null. The pair with
// the latest activity comes first.
CYPHER 25
MATCH (s:Scenario {ag_user: $user})<-[e:EMOTION_EDGE]-(earlier)
WHERE s.last_at IS NOT NULL AND e.relation <> 'transition'
  AND ($project IS NULL OR s.project = $project)
RETURN earlier.uid AS source, s.uid AS target ORDER BY s.last_at DESC, target

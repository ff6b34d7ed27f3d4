// Whether a scenario is from $client, and whether one touched $file.
CYPHER 25
RETURN CASE WHEN $client IS NULL THEN false ELSE EXISTS {
  MATCH (s:Scenario {ag_user: $user}) WHERE s.last_at IS NOT NULL AND s.client = $client
} END AS client, CASE WHEN $file IS NULL THEN false ELSE EXISTS {
  MATCH (s:Scenario {ag_user: $user})
  WHERE s.last_at IS NOT NULL AND any(file IN s.files WHERE '/' + file ENDS WITH $file)
} END AS file

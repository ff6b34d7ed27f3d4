// Which of $projects are the last part of a project's name; whether a scenario is from $client; and
// whether one touched $file.
CYPHER 25
RETURN CASE WHEN $projects = [] THEN [] ELSE COLLECT {
  MATCH (s:Scenario {ag_user: $user}) WHERE s.project IS NOT NULL
  WITH DISTINCT s.project AS project
  LET name = toLower(split(replace(project, '\\', '/'), '/')[-1])
  FILTER name IN $projects
  RETURN DISTINCT name
} END AS projects, CASE WHEN $client IS NULL THEN false ELSE EXISTS {
  MATCH (s:Scenario {ag_user: $user}) WHERE s.last_at IS NOT NULL AND s.client = $client
} END AS client, CASE WHEN $file IS NULL THEN false ELSE EXISTS {
  MATCH (s:Scenario {ag_user: $user})
  WHERE s.last_at IS NOT NULL AND any(file IN s.files WHERE '/' + file ENDS WITH $file)
} END AS file

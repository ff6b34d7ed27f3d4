// Which of $projects are the last part of a project's name; whether a scenario is from $client; and
// whether one touched $file.
CYPHER 25
RETURN COLLECT {
  FILTER size($projects) > 0
  MATCH (s:Scenario {ag_user: $user}) WHERE s.project IS NOT NULL
  WITH DISTINCT s.project AS project
  LET name = toLower(split(replace(project, '\\', '/'), '/')[-1])
  FILTER name IN $projects
  RETURN DISTINCT name
} AS projects, $client IS NOT NULL AND EXISTS {
  MATCH (s:Scenario {ag_user: $user}) WHERE s.last_at IS NOT NULL AND s.client = $client
} AS client, $file IS NOT NULL AND EXISTS {
  MATCH (s:Scenario {ag_user: $user})
  WHERE s.last_at IS NOT NULL AND any(file IN s.files WHERE '/' + file ENDS WITH $file)
} AS file

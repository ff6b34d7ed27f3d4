// The clients that the scenarios were held in. No parameters.
CYPHER 25
MATCH (s:Scenario {ag_user: $user}) WHERE s.client IS NOT NULL
RETURN DISTINCT s.client AS name ORDER BY name

// The user's own node. No parameters.
CYPHER 25
MATCH (p:Persona {ag_key: $owner})
RETURN properties(p) AS persona

// Whether the store has a user other than this one. No parameters.
CYPHER 25
RETURN EXISTS { MATCH (p:Persona) WHERE p.ag_key IS NOT NULL AND p.ag_key <> $owner } AS found

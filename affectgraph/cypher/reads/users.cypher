// Every user of the store. The one query that is not about a single user. No parameters.
CYPHER 25
MATCH (p:Persona) WHERE p.ag_key IS NOT NULL
RETURN p.ag_user AS user ORDER BY user
